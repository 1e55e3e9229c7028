// R-SAT with the values of the paper's Table 2, and none of our additions. docs/knowledge.md adds the knowledge graph.
local inputs = import 'lib/inputs.libsonnet';

(import 'lib/ablation.libsonnet').published + (import 'lib/regularized.libsonnet') + {
  inputs+: { words: inputs.hashed(dim=256) },
  lstm_size: 1024,
  lstm_layers: 1,
  feedforward_sizes: [512, 256],
  dropout: 0.4,
  epochs: 30,
  model+: { alpha: 0.01 },
  trainer+: { optimizer: { type: 'adam', lr: 0.01 } },
}
