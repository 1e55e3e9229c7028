// The RNNG on medications. docs/rnng.md explains the settings.
local inputs = import 'inputs.libsonnet';

(import 'training.libsonnet') + {
  inputs:: { words: inputs.hashed(word_dropout=0.25), speaker: inputs.speaker() },
  lstm_size:: 128,
  lstm_layers:: 2,
  parser_size:: $.lstm_size,
  parser_layers:: 1,
  use_buffer:: true,
  use_stack:: true,
  use_history:: true,
  composition:: 'bilstm',
  dropout:: 0.3,
  embedding_dropout:: $.dropout,
  label_smoothing:: 0.05,
  beam_size:: 3,
  rules_file:: null,
  use_rules:: true,
  // With false, trees hold only the groups, and prediction needs the input's own mentions.
  joint:: true,
  // Of the BiLSTM-CRFs.
  tagger_layers:: 1,
  word_dropout:: 0.05,

  unlabelled_share:: 0.2,
  passage_tokens:: 64,
  conjunction:: 'and',
  augmenters:: [
    { type: 'swap_mentions', types: ['medication', 'dosage', 'route'], probability: 0.5 },
    { type: 'pair_drugs', conjunction: $.conjunction },
    { type: 'dot_abbreviations' },
    { type: 'change_case' },
  ],
  epochs:: 20,
  batch_tokens:: 800,
  learning_rate:: 0.005,

  // Parts over some inputs. `tags` is the input that holds the tags of a BiLSTM-CRF.
  tags(dim):: { tags: { embedder: { type: 'predicted_tags', embedding_dim: dim }, dim: dim } },
  bilstm(some, layers):: {
    type: 'fused_lstm',
    input_size: inputs.dim(some),
    hidden_size: $.lstm_size,
    num_layers: layers,
    dropout: $.dropout,
    bidirectional: true,
  },
  buffer(some):: {
    embedder: inputs.embedder(some),
    encoder: if $.use_buffer then $.bilstm(some, $.lstm_layers) else { type: 'pass_through', input_dim: inputs.dim(some) },
    dropout: $.embedding_dropout,
    training_window: 2 * $.passage_tokens,
  },
  tagger(some):: {
    embedder: inputs.embedder(some),
    encoder: {
      type: 'word_and_locked_dropout',
      encoder: $.bilstm(some, $.tagger_layers),
      word_dropout: $.word_dropout,
      locked_dropout: $.dropout,
    },
    training_window: 2 * $.passage_tokens,
  },

  text_encoder:: $.buffer($.inputs),
  parser:: {
    network: {
      size: $.parser_size,
      num_layers: $.parser_layers,
      use_buffer: $.use_buffer,
      use_stack: $.use_stack,
      use_history: $.use_history,
      composition: { type: $.composition },
      dropout: $.dropout,
      label_smoothing: $.label_smoothing,
    },
    beam_size: $.beam_size,
    rules_file: $.rules_file,
    use_rules: $.use_rules,
  },

  reader:: { type: 'clinical_trees', token_indexers: inputs.indexers($.inputs), leaves: $.joint },
  dataset_reader+: { passage_tokens: $.passage_tokens, unlabelled_share: $.unlabelled_share },
  // Reading the data again for each epoch draws a new sample of the sentences without labels.
  data_loader+: { max_instances_in_memory: 100000 },
  model: { type: 'rnng', format_version: 1, text_encoder: $.text_encoder, parser: $.parser, relation_only: !$.joint },
}
