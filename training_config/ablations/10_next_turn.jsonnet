// Pre-trains the encoder of the next config.
local ablation = import '../lib/ablation.libsonnet';

(import '../pretrain_next_turn.jsonnet') + { lstm_layers: ablation.published.lstm_layers, epochs: 2 }
