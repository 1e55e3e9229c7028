"""Two workers on this machine, on shards of very different sizes."""

import json
from pathlib import Path

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.data import DataLoader
from allennlp.models import load_archive
from allennlp.training import TrainerCallback
from allennlp.training.util import evaluate

from clinical_ie.corpora.paths import read_records
from clinical_ie.modules.calibrator import Calibrator
from clinical_ie.training.callbacks import _labels_alone
from tests.training_runs import LABELLED, read_jsonl, small_config, write_jsonl

WORKERS = "distributed: { cuda_devices: [-1, -1] }"


@TrainerCallback.register("witness", exist_ok=True)
class Witness(TrainerCallback):
    """Saves the ids that this worker learned from in the first epoch, and its last weights."""

    ids = ()

    def on_batch(self, trainer, inputs, outputs, metrics, epoch, number, is_training, **kwargs):
        if is_training and epoch == 0 and outputs[0]["loss"] != 0:
            self.ids += tuple(document.record["id"] for document in inputs[0]["documents"])

    def on_epoch(self, trainer, *args, **kwargs):
        seen = {"ids": self.ids, "weights": dict(trainer.model.named_parameters())}
        torch.save(seen, Path(self.serialization_dir) / f"witness{torch.distributed.get_rank()}")


@pytest.fixture(autouse=True)
def local_workers(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    # AllenNLP's workers import allennlp-models where it is installed, and that starts downloads.
    (tmp_path / "stubs").mkdir()
    (tmp_path / "stubs" / "allennlp_models.py").touch()
    monkeypatch.syspath_prepend(tmp_path / "stubs")


def train_on_workers(config, folder, settings, data, recover=False):
    params = Params.from_file(small_config(config, folder, f"{WORKERS}, {settings}", data))
    packages = ["clinical_ie", "tests.scaling.test_distributed"]
    train_model(params, folder / "run", recover=recover, include_package=packages)
    return folder / "run"


@pytest.mark.slow
@pytest.mark.parametrize("config", ["rsat.jsonnet", "rnng.jsonnet"])
def test_uneven_shards_give_the_results_of_one_process(config, tmp_path):
    # The first worker gets the labelled records. The second gets one batch, most of which leaves weights unused.
    labelled = [record for _, record in read_records("starter:notes.dev")][:14]
    short = [{"id": f"short-{n}", "text": "Fine.", "entities": []} for n in range(len(labelled))]
    labelled[0], short[0] = short[0], labelled[0]
    records = [record for pair in zip(labelled, short) for record in pair]
    data = write_jsonl(tmp_path / "uneven.jsonl", records)
    run = train_on_workers(
        config,
        tmp_path,
        """epochs: 12, augmenters: [], dropout: 0, batch_tokens: 250, passage_tokens:: 0, unlabelled_share:: 1,
        model+: { regularizer: { regexes: [['.*', { type: 'l2', alpha: 1e-8 }]] } },
        validation_data_loader+: { batch_sampler+: { max_tokens: 250 } },
        trainer+: { callbacks+: [{ type: 'witness' }] }""",
        data,
    )
    first, second = (torch.load(run / f"witness{rank}") for rank in (0, 1))
    assert sorted(first["ids"]) == sorted(record["id"] for record in labelled)
    assert sorted(second["ids"]) == sorted(record["id"] for record in short)
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)

    archive = load_archive(run / "model.tar.gz")
    model, reader = archive.model, archive.validation_dataset_reader
    loader = DataLoader.from_params(Params({"batch_size": 3}), reader=reader, data_path=str(data))
    loader.index_with(model.vocab)
    alone = {name: value for name, value in evaluate(model, loader).items() if name != "loss"}
    together = json.loads((run / "metrics.json").read_text())
    assert alone["mean_f1"] > 0.1
    assert {name: together[f"best_validation_{name}"] for name in alone} == pytest.approx(alone, abs=1e-12)

    calibrated, model.calibrator = model.calibrator, Calibrator(model.entity_types)
    with torch.no_grad():
        model.calibrator.fit(zip(records, [record for batch in loader for record in model(**batch)["records"]]))
    assert not torch.equal(calibrated.lines, Calibrator(model.entity_types).lines)
    torch.testing.assert_close(calibrated.lines, model.calibrator.lines, atol=1e-2, rtol=1e-2)


@pytest.mark.slow
def test_workers_resume_and_one_may_have_nothing_to_validate(tmp_path):
    one = write_jsonl(tmp_path / "one.jsonl", read_jsonl(LABELLED)[:1])
    settings = f"""epochs: 2, validation_data_path: '{one}', batch_tokens: 1,
        trainer+: {{ checkpointer: {{ keep_most_recent_by_count: 2 }} }}"""
    run = train_on_workers("rsat.jsonnet", tmp_path, settings, LABELLED)
    first_epoch = (run / "metrics_epoch_0.json").read_text()
    (run / "training_state_e2_b0.th").write_bytes(b"PK")
    (run / "metrics.json").unlink()
    train_on_workers("rsat.jsonnet", tmp_path, settings, LABELLED, recover=True)
    assert json.loads((run / "metrics.json").read_text())["validation_loss"] > 0
    assert (run / "metrics_epoch_0.json").read_text() == first_epoch


def test_calibration_sends_no_text_between_workers():
    mention = {"type": "dosage", "start": 0, "end": 4, "text": "5 mg", "value": {"amount": 5}}
    record = {"id": "a", "label": "private", "text": "5 mg", "entities": [{**mention, "properties": [mention]}]}
    bare = {"type": "dosage", "start": 0, "end": 4}
    assert _labels_alone(record) == {"entities": [{**bare, "properties": [bare]}]}
