"""The model in the package, and the README's examples, which use it."""

import re
import shlex
import tarfile

import pytest

import clinical_ie
from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.record import mentions_of, place
from clinical_ie.extraction.archives import READY_MODEL
from tests.command_line import run
from tests.training_runs import FIXTURES, ROOT, read_jsonl, train_small, write_jsonl

README = (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def extractor():
    return clinical_ie.load()


def test_it_is_small_and_holds_only_weights_labels_and_its_config():
    assert READY_MODEL.stat().st_size <= 15_000_000
    with tarfile.open(READY_MODEL) as archive:
        names = {member.name for member in archive if member.isfile() and member.size}
    others = {name for name in names if not name.endswith(".labels.txt")}
    assert others == {"config.json", "meta.json", "weights.th", "vocabulary/non_padded_namespaces.txt"}


def test_results_do_not_depend_on_the_batch(extractor):
    def located(record):
        return [(place(m), m["type"], m.get("label"), m.get("status")) for m in mentions_of(record)]

    records = read_jsonl(resolve("starter:conversations.dev"))[:12] + read_jsonl(resolve("starter:notes.dev"))[:20]
    assert [located(record) for record in extractor.pipe(records)] == [located(extractor(r)) for r in records]


def test_the_readmes_python_example_prints_what_it_says(capsys):
    code, printed = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", README, re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == printed


def test_the_readmes_commands(tmp_path, monkeypatch):
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    monkeypatch.chdir(tmp_path)
    lines = re.findall(r"^clinical-ie (extract .*)$", README, re.MULTILINE)
    assert lines
    for arguments in (shlex.split(line, comments=True) for line in lines):
        assert run(*arguments).status == 0
        assert (tmp_path / arguments[-1]).stat().st_size > 200


def test_the_manuals_config_learns_another_type_of_entity(tmp_path):
    page = (ROOT / "docs" / "configs.md").read_text(encoding="utf-8")
    settings = re.search(r"```jsonnet\n.*? \+ \{(.*)\}\n```", page, re.DOTALL)[1]
    entity = {"type": "procedure", "urgency": "high", "start": 7, "end": 13, "text": "biopsy"}
    data = write_jsonl(tmp_path / "data.jsonl", [{"text": "Urgent biopsy today", "entities": [entity]}])
    archive = train_small("rsat.jsonnet", tmp_path, f"{settings} augmenters: [], dropout: 0", data)
    assert entity.items() <= clinical_ie.load(archive)("Urgent biopsy today")["entities"][0].items()
