// The baseline for symptoms: one tagger over label x status and label x property.
local ablation = import '../lib/ablation.libsonnet';

ablation.published + {
  local reader = super.reader,
  reader: { type: 'cross_product_records', token_indexers: reader.token_indexers },
  model: { type: 'cross_product_tagger', text_encoder: $.text_encoder },
}
