// The most accurate RNNG: a pretrained transformer under the buffer. It downloads the transformer on first use.
local inputs = import 'lib/inputs.libsonnet';

(import 'lib/rnng.libsonnet') + {
  // Any hub name or folder, and its hidden size.
  transformer:: 'sentence-transformers/all-MiniLM-L6-v2',
  transformer_dim:: 384,
  transformer_learning_rate:: 2e-4,

  inputs+: { transformer: inputs.transformer($.transformer, $.transformer_dim) },
  lstm_layers: 1,
  dropout: 0.2,
  epochs: 10,
  unlabelled_share: 0.15,
  learning_rate: 0.003,
  trainer+: {
    optimizer+: { parameter_groups: [[['\\.transformer\\.'], { lr: $.transformer_learning_rate }]] },
    learning_rate_scheduler+: { warmup_steps: 100 },
  },
}
