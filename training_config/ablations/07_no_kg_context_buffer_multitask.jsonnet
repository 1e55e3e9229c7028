// As before, and nothing learns the status.
(import '06_no_kg_context_buffer.jsonnet') + { layer+: { entity_heads: { label: {} } } }
