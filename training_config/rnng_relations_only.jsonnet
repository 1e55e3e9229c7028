// The RNNG without joint modelling (the paper's Table 4): it links the mentions that its input already has.
(import 'lib/rnng.libsonnet') + { joint: false }
