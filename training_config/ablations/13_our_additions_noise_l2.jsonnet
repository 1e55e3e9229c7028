// As before, with the paper's weight noise and L2.
(import '12_our_additions.jsonnet') + (import '../lib/regularized.libsonnet')
