// R-SAT for symptoms.
(import 'lib/rsat.libsonnet') + { entity_types: ['symptom'] }
