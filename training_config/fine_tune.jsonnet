// Goes on training the ready model. Override the data paths with your own; they may bring new labels.
(import 'lib/ready.libsonnet') + {
  epochs: 8,
  learning_rate: 0.001,
  vocabulary: { type: 'fine_tuning' },
  trainer+: { callbacks+: [{ type: 'fine_tuning' }] },
}
