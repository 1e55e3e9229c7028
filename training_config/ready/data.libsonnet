// The data that the teacher and the student share.
{
  train_data_path: [
    'corpus:visits/conversations.train.jsonl',
    'corpus:visits/notes.train.jsonl',
    'starter:conversations.train',
    'starter:notes.train',
    'phrases:1200',
  ],
  validation_data_path: ['corpus:visits/conversations.dev.jsonl', 'corpus:visits/notes.dev.jsonl'],
  augmenters: [
    { type: 'insert_phrases' },
    { type: 'swap_labels' },
    { type: 'swap_mentions', types: ['medication', 'dosage', 'route'], probability: 0.6 },
    { type: 'swap_terms', sources: ['corpus:drugbank/drugbank vocabulary.csv'], probability: 0.2 },
    { type: 'pair_drugs', probability: 0.1 },
    { type: 'dot_abbreviations' },
    { type: 'raw_transcript', probability: 0.25 },
    { type: 'change_case', probability: 0.1 },
    { type: 'hide_speakers' },
  ],
}
