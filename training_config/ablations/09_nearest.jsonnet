// The nearest-mention rule in place of the buffer. Only its relation-only scores mean anything: it trains one batch.
local ablation = import '../lib/ablation.libsonnet';

ablation.published + {
  layer+: { linker: { type: 'nearest' } },
  layer_changes: {},
  epochs: 1,
  data_loader+: { batches_per_epoch: 1 },
}
