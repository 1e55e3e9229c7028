"""The manual's training examples, cut to one epoch on a few records."""

import shlex
import shutil

import pytest
from allennlp.commands import train

from tests.command_line import run
from tests.manual import blocks
from tests.training_runs import FIXTURES, LABELLED, ROOT


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    def train_briefly(params, **kwargs):
        params["trainer"]["num_epochs"] = 1
        for reader in ("dataset_reader", "validation_dataset_reader"):
            params[reader]["max_instances"] = 4
        return train_model(params, **kwargs)

    train_model = train.train_model
    monkeypatch.setattr(train, "train_model", train_briefly)
    monkeypatch.chdir(tmp_path)
    for folder in (FIXTURES, ROOT / "training_config"):
        (tmp_path / folder.name).symlink_to(folder)
    for name in ("train", "dev", "new", "notes"):
        shutil.copy(LABELLED, f"{name}.jsonl")


@pytest.mark.slow
@pytest.mark.parametrize(
    "examples",
    [
        blocks("../README.md", "bash")[-1].replace("source .venv/bin/activate\n", ""),
        blocks("configs.md", "bash")[0] + blocks("rsat.md", "bash")[0],
        blocks("rnng.md", "sh")[0],
        blocks("knowledge.md", "sh")[-1],
    ],
    ids=["readme", "own labels", "rnng", "pretraining"],
)
def test_commands(examples, tmp_path):
    for line in examples.replace("\\\n", "").splitlines():
        result = run(*shlex.split(line)[1:])
        assert result.status == 0, result.err
    assert list(tmp_path.glob("runs/*/model.tar.gz"))


def test_the_terminology_example(tmp_path):
    (tmp_path / "terms.csv").write_text(*blocks("knowledge.md", "csv"))
    names = {}
    exec(*blocks("knowledge.md", "python"), names)
    assert names["terms"].lookup("Fluid pills")[0].id == "L1"
    assert [match[:2] for match in names["terms"].match(["a", "puffy", "ankle"])] == [(1, 3)]
