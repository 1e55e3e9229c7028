"""Training as a hospital runs it: offline, on private text, and sometimes killed."""

import json
import logging
import shutil
import traceback

import pytest
import torch
from allennlp.data.data_loaders import SimpleDataLoader
from allennlp.models import load_archive
from allennlp.training.util import evaluate

from clinical_ie.documents.record import InputError
from tests.knowledge.sources import all_knowledge
from tests.safety.shipped import (
    MARKER,
    SHIPPED,
    killed_at_checkpoint,
    marked_records,
    shipped_params,
    traces,
    traces_in_folder,
    train,
    write_config,
)
from tests.training_runs import write_jsonl


def scores(archive_path, data):
    archive = load_archive(archive_path)
    loader = SimpleDataLoader.from_dataset_reader(archive.validation_dataset_reader, str(data), batch_size=1000)
    loader.index_with(archive.model.vocab)
    return evaluate(archive.model, loader)


@pytest.mark.parametrize("config", SHIPPED)
def test_a_run_resumes_leaks_nothing_and_gives_an_archive_that_stands_alone(config, tmp_path, capfd, caplog):
    caplog.set_level(logging.INFO)
    # A small config has a schedule of its own, but a checkpoint must hold the shipped one.
    schedule = json.dumps(shipped_params(config, tmp_path).params["trainer"]["learning_rate_scheduler"])
    config_file = write_config(config, tmp_path / "sources", f"trainer+: {{ learning_rate_scheduler: {schedule} }}")
    run = tmp_path / "run"
    with killed_at_checkpoint(2, torn="training"):
        train(config_file, run)
    first_epoch = (run / "metrics_epoch_0.json").read_text()
    archive = train(config_file, run, recover=True)
    metrics = json.loads((run / "metrics.json").read_text())
    assert metrics["epoch"] == 1 and (run / "metrics_epoch_0.json").read_text() == first_epoch
    assert "Epoch 1/1" in (run / "out.log").read_text()
    assert traces_in_folder(run) == {}

    data = shutil.move(json.loads((run / "config.json").read_text())["validation_data_path"], tmp_path)
    moved = shutil.move(archive, tmp_path / "moved.tar.gz")
    shutil.rmtree(tmp_path / "sources")
    shutil.rmtree(run)
    for name, value in scores(moved, data).items():
        assert value == pytest.approx(metrics[f"best_validation_{name}"], rel=1e-3), name
    assert traces("".join([*capfd.readouterr(), caplog.text]).encode()) == []


@pytest.mark.parametrize("epoch, torn", [(1, None), (1, "model"), (2, None)])
def test_a_resumed_run_archives_its_best_epoch(epoch, torn, tmp_path):
    # Training lowers the loss, so the first epoch is the best at raising it.
    config_file = write_config("rsat.jsonnet", tmp_path / "sources", "trainer+: { validation_metric: '+loss' }")
    with killed_at_checkpoint(epoch, torn):
        train(config_file, tmp_path / "run")
    archive = train(config_file, tmp_path / "run", recover=True)
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["best_epoch"] == 0
    assert torch.equal(load_archive(archive).model.steps_taken, torch.tensor(1))


def test_knowledge_sources_keep_no_words_of_the_text(tmp_path):
    train(write_config("rsat.jsonnet", tmp_path / "sources", all_knowledge(tmp_path)), tmp_path / "run")
    assert traces_in_folder(tmp_path / "run") == {}


def test_the_search_finds_the_ids_that_allennlp_logs_by_default(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    settings = "trainer+: { callbacks: [{ type: 'console_logger', should_log_inputs: true }] }, augmenters: []"
    config_file = write_config("rsat.jsonnet", tmp_path / "sources", settings)
    write_jsonl(tmp_path / "sources" / "data.jsonl", [{"text": MARKER, "entities": []}, *marked_records()])
    train(config_file, tmp_path / "run")
    assert "out.log" in traces_in_folder(tmp_path / "run")


ENTITY = {"type": "medication", "start": 0, "end": len(MARKER), "text": MARKER}


@pytest.mark.parametrize(
    "line",
    [
        f'{{"text": "{MARKER}',
        json.dumps(MARKER),
        json.dumps({"text": MARKER}),
        json.dumps({"text": [MARKER], "entities": []}),
        json.dumps({"turns": [MARKER], "entities": []}),
        json.dumps({"text": MARKER, "entities": [MARKER]}),
        json.dumps({"text": MARKER, "entities": [{**ENTITY, "end": 99}]}),
        json.dumps({"text": MARKER, "entities": [{**ENTITY, "start": MARKER}]}),
        json.dumps({"text": f"A {MARKER}", "entities": [ENTITY]}),
    ],
)
def test_an_error_about_training_data_names_the_line_and_not_the_text(line, tmp_path):
    config_file = write_config("rsat.jsonnet", tmp_path / "sources")
    data = write_jsonl(tmp_path / "sources" / "data.jsonl", marked_records()[:1])
    data.write_text(data.read_text() + line + "\n")
    with pytest.raises(InputError, match="line 2") as raised:
        train(config_file, tmp_path / "run")
    assert traces("".join(traceback.format_exception(raised.value)).encode()) == []
    assert traces_in_folder(tmp_path / "run") == {}
