// The ready model: the labelled data, and the transcripts that the teacher labelled.
(import '../lib/ready.libsonnet') + (import 'data.libsonnet') + {
  transformer: (import 'teacher.jsonnet').transformer,
  train_data_path+: ['runs/taught.jsonl'],
  epochs: 18,
  batch_tokens: 2500,
  trainer+: { optimizer+: { weight_decay: 0.15 }, callbacks+: [{ type: 'half_precision' }] },
}
