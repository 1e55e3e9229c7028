// The ready model's architecture: R-SAT with a table small enough to ship.
local inputs = import 'inputs.libsonnet';

(import 'rsat.libsonnet') + {
  inputs+: { words: inputs.hashed(buckets=24576) },
  layer+: { linker+: { type: 'anchored_buffer' } },
  layer_changes+: { medication+: { entity_heads+: { status+: { caution: { active: 0 } } } } },
}
