// The second stage: a few epochs on every sentence, which win back the precision that undersampling costs.
(import '../../training_config/rnng_transformer.jsonnet') + (import 'notes.libsonnet') + {
  epochs: 4,
  unlabelled_share: 1,
  passage_tokens: 100,
  batch_tokens: 1200,
  learning_rate: 0.001,
  transformer_learning_rate: 1e-4,
  vocabulary: { type: 'from_files', directory: 'runs/first/vocabulary' },
  datasets_for_vocab_creation: [],
  model+: { initializer: { regexes: [['.*', { type: 'pretrained', weights_file_path: 'runs/first/best.th' }]] } },
  trainer+: { learning_rate_scheduler+: { warmup_steps: 30 } },
}
