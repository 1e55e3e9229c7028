// R-SAT from the encoder that pretrain_next_turn.jsonnet trained. Both need the same `inputs` and encoder sizes.
(import 'lib/rsat.libsonnet') + {
  pretrained:: 'runs/pretrain/best.th',
  model+: {
    initializer: {
      regexes: [['^text_encoder\\.(embedder|encoder|feedforward)\\.', { type: 'pretrained', weights_file_path: $.pretrained }]],
    },
  },
}
