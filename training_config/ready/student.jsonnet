// The ready model: the labelled data, and the transcripts that the teacher labelled.
(import '../lib/ready.libsonnet') + {
  // The starter corpus comes twice: it is small, but has most of the rare statuses and phrasings.
  train_data_path: (import 'teacher.jsonnet').train_data_path + ['starter:conversations.train', 'starter:notes.train', 'runs/taught.jsonl'],
  validation_data_path: ['corpus:visits/conversations.dev.jsonl', 'corpus:visits/notes.dev.jsonl'],
  augmenters: [
    { type: 'swap_labels' },
    { type: 'swap_mentions', types: ['medication', 'dosage', 'route'], probability: 0.4 },
    { type: 'swap_terms', sources: ['corpus:drugbank/drugbank vocabulary.csv'], probability: 0.25 },
    { type: 'change_case' },
    { type: 'hide_speakers' },
  ],
  epochs: 15,
  batch_tokens: 3000,
}
