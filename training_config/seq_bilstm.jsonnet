// The RNNG's baseline: BiLSTM-CRFs for entities and events, whose tags feed two more for the relations.
(import 'lib/rnng.libsonnet') + {
  model: {
    type: 'seq_bilstm_crf',
    format_version: 1,
    leaf_encoder: $.tagger($.inputs),
    group_encoder: $.tagger($.inputs + $.tags(30)),
  },
}
