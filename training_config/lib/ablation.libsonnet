// The paper's architecture, small enough to compare many variants on a CPU.
local knowledge = import 'knowledge.libsonnet';

{
  // R-SAT as published: no distances in linking, and heads that see only the span.
  published: (import 'rsat.libsonnet') + {
    lstm_layers: 1,
    epochs: 6,
    augmenters: [],
    layer+: { entity_heads: { label: {}, status: {} }, linker: { type: 'memory_buffer' } },
    layer_changes: { symptom: { linker+: { key: 'label' } } },
  },
  // GRAPH is a folder from `clinical-ie build-graph`, and SPACY the name or path of a spaCy pipeline.
  with_knowledge: {
    inputs+: { nodes: knowledge.nodes(std.extVar('GRAPH')) },
    features+: { types: knowledge.node_types(std.extVar('GRAPH')), pos: knowledge.pos(std.extVar('SPACY')) },
  },
}
