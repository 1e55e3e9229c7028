"""The scheduler, the search, the language model's parts and the paper's metrics."""

import json

import pytest
import torch

from clinical_ie.documents.record import InputError
from clinical_ie.features.language_model import BilmLstm
from clinical_ie.features.word_vectors import WordVectorEmbedder
from clinical_ie.metrics.prescription_tasks import mention_tasks, relation_tasks
from clinical_ie.metrics.scoring import score
from clinical_ie.training.plateau import ReduceOnPlateau
from clinical_ie.training.search import search
from tests.command_line import run
from tests.rnng.notes import note
from tests.training_runs import small_config


def test_plateau_follows_torchs_scheduler_and_resumes():
    ours, theirs = (torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=0.02) for _ in range(2))
    scheduler = ReduceOnPlateau(ours, factor=0.1, patience=1, min_lr=1e-4)
    expected = torch.optim.lr_scheduler.ReduceLROnPlateau(theirs, "max", 0.1, 1, threshold=0, min_lr=1e-4)
    for metric in [1, 2, 2, 1, 1, 3, 3, 3, 3, 3, 3, 3]:
        scheduler.step(metric)
        expected.step(metric)
        assert ours.param_groups[0]["lr"] == pytest.approx(theirs.param_groups[0]["lr"])
        state = json.loads(json.dumps(scheduler.state_dict()))
        scheduler = ReduceOnPlateau(ours, factor=0.1, patience=1, min_lr=1e-4)
        scheduler.load_state_dict(state)
    assert ours.param_groups[0]["lr"] == 1e-4


def test_a_search_sets_hidden_and_nested_settings_and_continues(tmp_path):
    pytest.importorskip("optuna")
    config, space = small_config("rnng.jsonnet", tmp_path, "inputs: { words: inputs.hashed(4) }"), tmp_path / "space"
    space.write_text(json.dumps({"lstm_size": {"low": 4, "high": 9}, "trainer.grad_norm": [0.5, 2.0]}))
    assert run("search", config, space, "-s", tmp_path / "trials", "--trials", 1).status == 0
    best = search(config, space, tmp_path / "trials", 1)
    runs = [tmp_path / "trials" / f"trial_{number}" for number in range(2)]
    scores = [json.loads((one / "metrics.json").read_text())["best_validation_mean_f1"] for one in runs]
    assert best["score"] == max(scores)
    used = json.loads((runs[scores.index(max(scores))] / "config.json").read_text())
    found = {"lstm_size": used["model"]["parser"]["network"]["size"], "trainer.grad_norm": used["trainer"]["grad_norm"]}
    assert found == best["settings"]


@pytest.mark.parametrize("space", [{"lstm_sise": [1]}, {"trainer.grad_nrom": [1]}, {"dropout": {"low": 1}}, {}])
def test_a_faulty_space_is_refused_before_any_trial(space, tmp_path):
    pytest.importorskip("optuna")
    (tmp_path / "space").write_text(json.dumps(space))
    with pytest.raises(InputError, match="setting"):
        search(small_config("rnng.jsonnet", tmp_path), tmp_path / "space", tmp_path / "trials", 1)


def test_neither_direction_of_the_language_model_sees_its_target_or_padding():
    lstm, inputs = BilmLstm(3), torch.randn(2, 6, 3)
    mask = torch.arange(6) < torch.tensor([[6], [4]])
    changed = inputs.clone()
    changed[:, 2] += 1
    changed[1, 4:] += 1
    moved = (lstm(inputs, mask) - lstm(changed, mask)).abs()[1, :4].view(4, 2, 3).sum(2) > 0
    assert moved.T.tolist() == [[False, False, True, True], [True, True, True, False]]


@pytest.mark.parametrize("content", [b"iron 1 2 3\nzinc 1 2\n", b"iron 1 2 3\nzinc 1\n", b"\xba\x16\x4f\x2f"])
def test_a_faulty_file_of_vectors_is_refused(content, tmp_path):
    (tmp_path / "words.vec").write_bytes(content)
    with pytest.raises(InputError, match="words.vec"):
        WordVectorEmbedder(str(tmp_path / "words.vec"), 3)


def test_the_rows_of_the_papers_tables():
    text = "{Stop|event:stop|%s} {iron|A} {5 mg|dosage|A} and {zinc|B} {%s|route|B}"
    gold, found = note(text % ("AB", "by mouth")), note(text % ("AB", "by mouth"))
    found["entities"][1]["properties"][1].update(end=found["entities"][1]["properties"][1]["start"] + 2, text="by")
    scores = score(mention_tasks([gold]) | relation_tasks([gold]), [(gold, found)], resamples=2)
    assert {name: (row["support"], round(row["f1"], 2)) for name, row in scores.items()} == {
        "entities": (4, 0.75),
        "entities/medication": (2, 1),
        "entities/dosage": (1, 1),
        "entities/route": (1, 0),
        "events": (1, 1),
        "events/stop": (1, 1),
        "relations": (4, 0.75),
        "relations/drug_and_attributes": (2, 0.5),
        "relations/drug_and_attributes/short": (0, 0),
        "relations/drug_and_attributes/long": (2, 0.67),
        "relations/prescription": (2, 1),
        "relations/prescription/short": (1, 1),
        "relations/prescription/long": (1, 1),
    }
