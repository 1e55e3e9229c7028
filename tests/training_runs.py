"""Paths and short training runs for tests."""

import json
import string
from pathlib import Path

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params
from transformers import BertConfig, BertModel, BertTokenizerFast

import clinical_ie  # noqa: F401

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
LABELLED = FIXTURES / "labelled.jsonl"
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the corpora in ../shared")


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_jsonl(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def small_config(config, folder, settings="", data=LABELLED):
    """Writes a config that is a shipped one, made small, with `settings` (jsonnet fields) on top."""
    path = Path(folder) / "small.jsonnet"
    path.write_text(
        f"""local inputs = import '{ROOT}/training_config/lib/inputs.libsonnet';
        (import '{ROOT}/training_config/{config}') + {{
          train_data_path: '{data}', validation_data_path: '{data}',
          epochs:: 1, lstm_size:: 24, lstm_layers:: 1, feedforward_sizes:: [32, 32], learning_rate:: 0.02,
          inputs+:: {{ words: inputs.hashed(dim=24, word_dropout=0, buckets=2048) }},
          trainer+: {{ learning_rate_scheduler: {{ type: 'warmup_and_decay', warmup_steps: 1 }} }},
        }} + {{ {settings} }}"""
    )
    return path


def train_small(config, folder, settings="", data=LABELLED):
    """Trains `small_config` in this process, and returns the archive's path."""
    train_model(Params.from_file(small_config(config, folder, settings, data)), Path(folder) / "run")
    return Path(folder) / "run" / "model.tar.gz"


def write_bert(folder):
    """A tiny random BERT that spells words out."""
    letters = string.ascii_lowercase + string.digits
    folder.mkdir()
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    BertTokenizerFast(str(folder / "vocab.txt")).save_pretrained(folder)
    config = BertConfig(len(pieces), hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8)
    BertModel(config).save_pretrained(folder)
    return str(folder)
