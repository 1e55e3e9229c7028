// R-SAT without the knowledge graph, with distances in linking and the heads' further evidence.
local ablation = import '../lib/ablation.libsonnet';

local default = import '../rsat.jsonnet';

ablation.published + { layer: default.layer, layer_changes: default.layer_changes }
