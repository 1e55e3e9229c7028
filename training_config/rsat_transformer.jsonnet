// The most accurate R-SAT: a pretrained transformer under the BiLSTM. It downloads the transformer on first use.
local inputs = import 'lib/inputs.libsonnet';

(import 'lib/rsat.libsonnet') + {
  // Any hub name or folder, and its hidden size.
  transformer:: 'sentence-transformers/all-MiniLM-L6-v2',
  transformer_dim:: 384,
  transformer_learning_rate:: 2e-4,

  inputs+: { transformer: inputs.transformer($.transformer, $.transformer_dim) },
  lstm_layers: 1,
  dropout: 0.15,
  epochs: 7,
  learning_rate: 0.002,
  trainer+: {
    optimizer+: { parameter_groups: [[['\\.transformer\\.'], { lr: $.transformer_learning_rate }]] },
    learning_rate_scheduler+: { warmup_steps: 150 },
  },
}
