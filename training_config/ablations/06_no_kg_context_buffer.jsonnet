// As before, and a property predicts its symptom's label itself.
local ablation = import '../lib/ablation.libsonnet';

ablation.published + { entity_types: ['symptom'], layer+: { linker: { type: 'property_label' } } }
