// The data and the terminology of docs/rnng_results.md. `clinical-ie corpus` downloads `visits` and `drugbank`.
local knowledge = import '../../training_config/lib/knowledge.libsonnet';

{
  train_data_path: ['corpus:visits/notes.train.jsonl', 'starter:notes.train'],
  validation_data_path: 'corpus:visits/notes.dev.jsonl',
  inputs+: { drugs: knowledge.terminology(['corpus:drugbank/drugbank vocabulary.csv'], ['medication']) },
}
