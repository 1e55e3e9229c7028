// R-SAT without the knowledge graph and POS tags.
local ablation = import '../lib/ablation.libsonnet';

ablation.published
