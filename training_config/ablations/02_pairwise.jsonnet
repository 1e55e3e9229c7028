// The baseline for medications: each pair of head tokens, with their distance.
local ablation = import '../lib/ablation.libsonnet';

ablation.published + { entity_types: ['medication'], layer+: { linker: { type: 'pairwise' } } }
