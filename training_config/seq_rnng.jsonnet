// seq-RNNG: the RNNG over the tags of a BiLSTM-CRF, trained together into one archive.
(import 'lib/rnng.libsonnet') + {
  folds:: 2,
  text_encoder: $.buffer($.inputs + $.tags(20)),
  model+: { type: 'seq_rnng', tagger_encoder: $.tagger($.inputs), folds: $.folds },
}
