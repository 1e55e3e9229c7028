// R-SAT. docs/configs.md explains the settings.
local inputs = import 'inputs.libsonnet';

(import 'training.libsonnet') + {
  entity_types:: ['symptom', 'medication'],
  // What the encoder reads, and what is joined to its output.
  inputs:: { words: inputs.hashed(), speaker: inputs.speaker() },
  features:: {},
  lstm_size:: 128,
  lstm_layers:: 2,
  feedforward_sizes:: [256, 192],
  dropout:: 0.25,
  augmenters:: [
    { type: 'swap_mentions', types: ['medication', 'dosage', 'route'], probability: 0.4 },
    { type: 'change_case' },
    { type: 'hide_speakers' },
  ],

  // The layer of any type of entity, and what particular types change in it.
  layer:: {
    span_extractor: { type: 'mean' },
    entity_heads: { label: {}, status: { evidence: [{ type: 'answering_turns' }] } },
    property_heads: { 'type+label': {} },
    linker: { type: 'memory_buffer', layout_dim: 64 },
  },
  layer_changes:: {
    symptom: {
      entity_heads+: { label: { evidence: [{ type: 'label_names' }, { type: 'other_mentions' }] } },
      linker+: { key: 'label' },
    },
    medication: { values_in_order: true },
  },
  layers:: {
    [name]: $.layer + (if name in $.layer_changes then $.layer_changes[name] else {})
    for name in $.entity_types
  },

  text_encoder:: {
    embedder: inputs.embedder($.inputs),
    encoder: {
      type: 'fused_lstm',
      input_size: inputs.dim($.inputs),
      hidden_size: $.lstm_size,
      num_layers: $.lstm_layers,
      dropout: $.dropout,
      bidirectional: true,
    },
    feedforward: {
      input_dim: 2 * $.lstm_size,
      num_layers: std.length($.feedforward_sizes),
      hidden_dims: $.feedforward_sizes,
      activations: 'gelu',
    },
    [if $.features != {} then 'feature_embedder']: inputs.embedder($.features),
    dropout: $.dropout,
    training_window: 192,
  },

  reader:: {
    type: 'clinical_records',
    token_indexers: inputs.indexers($.inputs),
    feature_indexers: inputs.indexers($.features),
    layers: {
      [name]: {
        entities: std.objectFields($.layers[name].entity_heads),
        properties: std.objectFields($.layers[name].property_heads),
      }
      for name in $.entity_types
    },
  },
  model: { type: 'memory_buffer_relation', format_version: 1, text_encoder: $.text_encoder, layers: $.layers },
}
