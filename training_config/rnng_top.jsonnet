// The RNNG on bracketed trees: the TOP corpus (Gupta et al. 2018), without its unsupported intents.
// `clinical-ie corpus top` downloads it.
local inputs = import 'lib/inputs.libsonnet';

(import 'lib/rnng.libsonnet') + {
  train_data_path: 'corpus:top/train_lotv.tsv',
  validation_data_path: 'corpus:top/eval.tsv',

  inputs: { words: inputs.hashed(dim=128, word_dropout=0.1) },
  lstm_size: 160,
  dropout: 0.25,
  epochs: 10,
  batch_tokens: 1000,

  text_encoder+: { training_window: null },
  reader: { type: 'bracketed_trees', token_indexers: inputs.indexers($.inputs), skip_label: 'IN:UNSUPPORTED' },
  dataset_reader: $.reader,
  data_loader+: { max_instances_in_memory: null },
  model: { type: 'rnng_brackets', text_encoder: $.text_encoder, parser: $.parser },
  trainer+: { validation_metric: '+exact_match', callbacks: [{ type: 'console_logger', should_log_inputs: false }] },
}
