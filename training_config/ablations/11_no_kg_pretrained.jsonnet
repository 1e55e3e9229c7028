// R-SAT without the knowledge graph, from the pre-trained encoder. `clinical-ie compare` sets RUNS.
local ablation = import '../lib/ablation.libsonnet';

ablation.published + {
  local from = (import '../rsat_pretrained.jsonnet') + { pretrained: std.extVar('RUNS') + '/10_next_turn/best.th' },
  model+: { initializer: from.model.initializer },
}
