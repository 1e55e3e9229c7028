// The RNNG with the values of the paper's Table S2. For its ELMo embeddings, add the input `language_model`.
(import 'lib/rnng.libsonnet') + {
  lstm_size: 350,
  lstm_layers: 2,
  parser_layers: 2,
  dropout: 0.46,
  embedding_dropout: 0.16,
  label_smoothing: 0.17,
  unlabelled_share: 0.1,
  learning_rate: 0.02,
  // The paper gives neither this limit nor the scheduler's patience.
  epochs: 200,
  trainer+: {
    optimizer: { type: 'adam', lr: $.learning_rate, weight_decay: 5e-6 },
    learning_rate_scheduler: { type: 'plateau', factor: 0.1, min_lr: 1e-4, patience: 10 },
    patience: 20,
    grad_norm: 1.0,
  },
}
