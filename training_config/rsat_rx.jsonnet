// R-SAT for medications.
(import 'lib/rsat.libsonnet') + { entity_types: ['medication'] }
