// R-SAT for symptoms and medications, on one encoder.
import 'lib/rsat.libsonnet'
