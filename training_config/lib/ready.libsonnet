// The ready model's architecture: an R-SAT small enough to ship.
local inputs = import 'inputs.libsonnet';

(import 'rsat.libsonnet') + {
  // The source of the fixed word vectors. With null, they come from a trained model.
  transformer:: null,
  inputs+: { words: inputs.hashed(word_dropout=0.2), vectors: inputs.distilled_words($.transformer) },
  dropout: 0.3,
  text_encoder+: { bf16_prediction: true },
  layer+: { linker+: { type: 'anchored_buffer' } },
  // Calling a stopped or allergy drug active does the most harm. docs/model_card.md gives the trade-off.
  layer_changes+: { medication+: { entity_heads+: { status+: { caution: { active: 1.5 } } } } },
}
