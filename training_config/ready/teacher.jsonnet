// The most accurate config, on all labelled English data. `make ready` has it label the other transcripts.
(import '../rsat_transformer.jsonnet') + (import 'data.libsonnet') + {
  layer+: { linker+: { type: 'anchored_buffer' } },
}
