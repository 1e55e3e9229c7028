// Pre-trains R-SAT's encoder on transcripts, which need no labels. rsat_pretrained.jsonnet starts from the result.
local rsat = import 'lib/rsat.libsonnet';

rsat + {
  epochs: 5,
  augmenters: [],
  train_data_path: 'starter:conversations.train',
  validation_data_path: 'starter:conversations.dev',
  local reader = super.reader,
  reader: { type: 'next_turn', token_indexers: reader.token_indexers, feature_indexers: reader.feature_indexers },
  model: { type: 'next_turn', text_encoder: $.text_encoder },
  trainer+: {
    validation_metric: '-perplexity',
    callbacks: [callback for callback in super.callbacks if callback.type != 'calibrate'],
  },
}
