// The RNNG for medications in French notes.
(import 'lib/rnng.libsonnet') + {
  conjunction: 'et',
  train_data_path: 'starter:notes_fr.train',
  validation_data_path: 'starter:notes_fr.dev',
}
