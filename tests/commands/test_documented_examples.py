"""The examples of the pages on records, formats, commands, Python and data, but for those that download."""

import json
import shlex

import pytest

from clinical_ie.documents.validation import validate
from clinical_ie.extraction import archives
from clinical_ie.formats.brat_mapping import load_mapping
from clinical_ie.formats.table_rows import ROLES
from tests.command_line import run
from tests.manual import blocks
from tests.training_runs import FIXTURES, ROOT


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch, rsat_archive):
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(archives, "READY_MODEL", rsat_archive)


@pytest.mark.parametrize("page", ["formats.md", "commands.md", "data.md"])
def test_commands(page, tmp_path):
    for line in "".join(blocks(page, "bash")).splitlines():
        _, *arguments = shlex.split(line)
        result = run(*arguments)
        assert result.status == 0, result.err
        assert (tmp_path / arguments[-1]).exists()


def test_python():
    pytest.importorskip("pandas")
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert "ibuprofen" in list(names["mentions"]["text"])
    assert "ibuprofen" in [span.text for span in names["doc"].spans["clinical_ie"]]


def test_the_record_the_mapping_and_the_column_names(tmp_path):
    assert validate(json.loads(*blocks("records.md", "json")))
    (tmp_path / "mapping.json").write_text(*blocks("formats.md", "json"))
    assert load_mapping("mapping.json")["drug"].fields_for({"subject": "Family"})["status"] == "other"
    page = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8").replace("_", "")
    assert all(f"`{name}`" in page for names in ROLES.values() for name in names)
