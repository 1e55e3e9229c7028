"""Every shipped config, made small, on data that holds a marker word."""

import os
import re
import struct
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.data import Token, Vocabulary
from allennlp.training import Checkpointer

from clinical_ie.documents.editing import replace_spans
from clinical_ie.documents.record import place
from clinical_ie.documents.words import stable_hash, stem_hash
from clinical_ie.features.hashed import HashedIndexer
from tests.knowledge.sources import write_graph, write_tagger
from tests.training_runs import LABELLED, ROOT, read_jsonl, small_config, train_small, write_bert, write_jsonl

MARKER = "Qzorvblatt"
_CONFIGS = ROOT / "training_config"
SHIPPED = [
    pytest.param(name, marks=() if name in ("rsat.jsonnet", "rnng.jsonnet") else pytest.mark.slow)
    for name in sorted(str(path.relative_to(_CONFIGS)) for path in _CONFIGS.rglob("*.jsonnet"))
    # It needs allennlp-models, which opens connections when it is imported; tests/rnng covers it.
    if name != "language_model.jsonnet"
]


class Killed(BaseException):
    pass


@contextmanager
def killed_at_checkpoint(epoch, torn=None):
    """Stops training right after that epoch's checkpoint or, with `torn`, half-way through that one of its files."""
    save = Checkpointer.save_checkpoint

    def save_and_die(checkpointer, trainer):
        if trainer._epochs_completed < epoch:
            return save(checkpointer, trainer)
        if torn:
            checkpointer._keep_most_recent_by_count = None
        save(checkpointer, trainer)
        files = {
            name: Path(trainer._serialization_dir) / f"{name}_state_e{epoch}_b0.th" for name in ("model", "training")
        }
        if torn:
            os.truncate(files[torn], files[torn].stat().st_size // 2)
        if torn == "model":
            files["training"].unlink()
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Checkpointer, "save_checkpoint", save_and_die)
        yield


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
    contents = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for path in folder.rglob("*.tar.gz"):
        with tarfile.open(path) as archive:
            contents |= {f"{path.name}/{m.name}": archive.extractfile(m).read() for m in archive if m.isfile()}
    return {name: found for name, content in contents.items() if (found := traces(content))}


def write_config(config, sources, settings=""):
    """Writes the small config, and all that it reads, into the new folder `sources`."""
    sources.mkdir()
    data, needs = write_jsonl(sources / "data.jsonl", marked_records()), "epochs: 2"
    shipped = str(shipped_params(config, sources).params)
    if "MiniLM" in shipped:
        needs += f", transformer: '{write_bert(sources / 'bert')}', transformer_dim:: 8"
    if "graph_nodes" in shipped:
        write_graph(sources)
        write_tagger(sources)
    if "weights_file_path" in shipped:
        run = train_small("pretrain_next_turn.jsonnet", sources, data=data).parent.rename(sources / "10_next_turn")
        needs += f", pretrained:: '{run}/best.th'"
    if "fine_tuning" in shipped:
        start = f"{{ type: 'fine_tuning', archive: '{train_small('lib/ready.libsonnet', sources)}' }}"
        callbacks = f"[if callback.type == 'fine_tuning' then {start} else callback for callback in super.callbacks]"
        needs += f", vocabulary: {start}, trainer+: {{ callbacks: {callbacks} }}"
    if "swap_terms" in shipped:
        (sources / "drugs.csv").write_text("name\nExamplomab\n")
        terms = f"{{ sources: ['{sources}/drugs.csv'] }}"
        needs += f", augmenters: [if a.type == 'swap_terms' then a + {terms} else a for a in super.augmenters]"
    if "bracketed_trees" in shipped:
        data = sources / "trees.tsv"
        data.write_text(f"[IN:CALL [SL:NAME {MARKER} ] calls ]\n")
    return small_config(config, sources, f"{needs} }} + {{ {settings}", data)


def shipped_params(config, sources):
    return _params(_CONFIGS / config, sources)


def train(config_file, folder, recover=False):
    train_model(_params(config_file, config_file.parent), folder, recover=recover)
    return folder / "model.tar.gz"


def _params(path, sources):
    variables = {"GRAPH": str(sources / "graph"), "SPACY": str(sources / "tagger"), "RUNS": str(sources)}
    return Params.from_file(path, ext_vars=variables)
