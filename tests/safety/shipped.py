"""Every shipped config, made small, on data that holds a marker word."""

import re
import struct
import tarfile

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.data import Token, Vocabulary
from transformers import BertConfig, BertModel, BertTokenizerFast

from clinical_ie.documents.editing import replace_spans
from clinical_ie.documents.record import place
from clinical_ie.documents.words import stable_hash, stem_hash
from clinical_ie.features.hashed import HashedIndexer
from tests.training_runs import LABELLED, ROOT, read_jsonl, small_config, train_small, write_jsonl

MARKER = "Qzorvblatt"
_CONFIGS = ROOT / "training_config"
SHIPPED = [
    pytest.param(name, marks=() if name in ("rsat.jsonnet", "rnng.jsonnet") else pytest.mark.slow)
    for name in sorted(str(path.relative_to(_CONFIGS)) for path in _CONFIGS.rglob("*.jsonnet"))
]


def marked_records():
    """The marker is a name at the start of each text, a speaker, a patient, and the words of each first entity."""
    records = []
    for record in read_jsonl(LABELLED):
        record = replace_spans(record, {place(entity): MARKER for entity in record["entities"][:1]})
        if "turns" in record:
            record["turns"][1]["speaker"] = f"{MARKER} (patient)"
        records.append({**record, "patient": MARKER})
    greeting = [{"speaker": MARKER, "text": f"{MARKER} here."}, {"speaker": "doctor", "text": f"Hello {MARKER}."}]
    return [*records, {"id": "greeting", "turns": greeting, "entities": []}]


def traces(content):
    """The forms of the marker, and of its ids, that these bytes hold."""
    ids = HashedIndexer().tokens_to_indices([Token(MARKER)], Vocabulary())["hashes"][0, :2].tolist()
    ids += [stem_hash(MARKER), stable_hash(MARKER.lower())]
    forms = [form for number in ids for form in (str(number).encode(), struct.pack("q", number))]
    return [form for form in forms if form in content] + re.findall(f"(?i){MARKER}".encode(), content)


def traces_in_folder(folder):
    """By the name of each file, or member of an archive, that has any."""
    contents = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for path in folder.rglob("*.tar.gz"):
        with tarfile.open(path) as archive:
            contents |= {f"{path.name}/{m.name}": archive.extractfile(m).read() for m in archive if m.isfile()}
    return {name: found for name, content in contents.items() if (found := traces(content))}


def write_config(config, sources, settings=""):
    """Writes the small config, and all that it reads, into the new folder `sources`."""
    sources.mkdir()
    data = write_jsonl(sources / "data.jsonl", marked_records())
    needs = "epochs: 2"
    if _uses_transformer(config):
        needs += f", transformer: '{_write_transformer(sources)}', transformer_dim: 8"
    if "pretrained::" in (_CONFIGS / config).read_text():
        weights = train_small("pretrain_next_turn.jsonnet", sources, data=data).with_name("best.th")
        needs += f", pretrained: '{weights}'"
    if config == "rnng_top.jsonnet":
        data = sources / "trees.tsv"
        data.write_text(f"{MARKER} calls\t{MARKER} calls\t[IN:CALL [SL:NAME {MARKER} ] calls ]\n")
    return small_config(config, sources, f"{needs} }} + {{ {settings}", data)


def train(config_file, folder, recover=False):
    train_model(Params.from_file(config_file), folder, recover=recover)
    return folder / "model.tar.gz"


def _uses_transformer(config):
    return "windowed_transformer" in str(Params.from_file(_CONFIGS / config).as_dict(quiet=True))


def _write_transformer(sources):
    folder = sources / "transformer"
    folder.mkdir()
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmnopqrstuvwxyz"]
    (folder / "vocab.txt").write_text("\n".join(pieces + [f"##{letter}" for letter in pieces[5:]]))
    BertTokenizerFast(str(folder / "vocab.txt")).save_pretrained(folder)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=64, **sizes)).save_pretrained(folder)
    return folder
