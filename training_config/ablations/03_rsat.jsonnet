// R-SAT with the knowledge graph and POS tags.
local ablation = import '../lib/ablation.libsonnet';

ablation.published + ablation.with_knowledge
