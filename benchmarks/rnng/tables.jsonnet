// One column or row of the tables. MODEL is a key below; AllenNLP reads it from the environment.
local rnng = import '../../training_config/rnng.jsonnet';
local seq_rnng = import '../../training_config/seq_rnng.jsonnet';
local notes = (import 'notes.libsonnet') + { epochs: 10 };

{
  seq_bilstm: (import '../../training_config/seq_bilstm.jsonnet') + notes,
  rnng: rnng + notes,
  seq_rnng: seq_rnng + notes,
  rnng_relations: rnng + notes + { joint: false },
  seq_rnng_relations: seq_rnng + notes + { joint: false },
  maccrobat: rnng + (import 'notes.libsonnet') + {
    train_data_path: 'corpus:maccrobat/train.jsonl',
    validation_data_path: 'corpus:maccrobat/dev.jsonl',
  },
}[std.extVar('MODEL')]
