// The first stage of the most accurate RNNG: quick epochs on undersampled notes. Train it into runs/first.
(import '../../training_config/rnng_transformer.jsonnet') + (import 'notes.libsonnet') + {
  augmenters: [one for one in super.augmenters if one.type == 'swap_mentions' || one.type == 'change_case'],
}
