// A BRAN-style pair scorer in place of the buffer.
local ablation = import '../lib/ablation.libsonnet';

ablation.published + { layer+: { linker: { type: 'bran' } }, layer_changes: {} }
