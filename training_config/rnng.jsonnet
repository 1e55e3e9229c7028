// The RNNG for medications in English. It needs no download.
import 'lib/rnng.libsonnet'
