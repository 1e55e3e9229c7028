// As before, and buffer entries lack the span's context.
local ablation = import '../lib/ablation.libsonnet';

ablation.published + { layer+: { linker+: { use_context: false } } }
