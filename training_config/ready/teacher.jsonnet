// The most accurate config, on all labelled English data. `make ready` has it label the other transcripts.
(import '../rsat_transformer.jsonnet') + {
  train_data_path: [
    'corpus:visits/conversations.train.jsonl',
    'corpus:visits/notes.train.jsonl',
    'starter:conversations.train',
    'starter:notes.train',
  ],
  validation_data_path: 'corpus:visits/conversations.dev.jsonl',
}
