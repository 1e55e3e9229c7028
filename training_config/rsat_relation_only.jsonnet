// Links the mentions that the input gives. Tagging is only a side task here.
(import 'lib/rsat.libsonnet') + {
  lstm_layers: 1,
  epochs: 8,
  layer+: { entity_heads: { label: {}, status: {} }, linker+: { type: 'anchored_buffer' } },
  layer_changes+: { symptom+: { entity_heads: { label: {}, status: {} } } },
  model+: { relation_only: true, alpha: 0.1 },
}
