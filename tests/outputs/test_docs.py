import doctest
import json
import re

import pytest

from clinical_ie.formats.outputs import output_format
from clinical_ie.formats.rows import ENTITY_COLUMNS, SUMMARY_COLUMNS
from clinical_ie.normalize.values import value_of
from tests.training_runs import ROOT

VALUES, OUTPUTS = (ROOT / "docs" / name for name in ("values.md", "outputs.md"))


@pytest.mark.parametrize("page", [VALUES, OUTPUTS])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


@pytest.mark.parametrize("kind", ["Dosage", "Frequency", "Duration", "Route", "Condition"])
def test_tables_of_values_are_true(kind):
    section = VALUES.read_text(encoding="utf-8").split(f"\n## {kind}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(.+)` \| `(.+)` \|$", section, re.MULTILINE)
    assert rows and [value_of(kind.lower(), phrase) for phrase, _ in rows] == [json.loads(value) for _, value in rows]


def test_every_column_is_described_and_every_extension_works(tmp_path):
    page = OUTPUTS.read_text(encoding="utf-8")
    assert not [column for column in ENTITY_COLUMNS | SUMMARY_COLUMNS if f"`{column}`" not in page]
    assert len({type(output_format(tmp_path / f"out{end}")) for end in re.findall(r"`(\.[a-z.]+)`", page)}) == 7
