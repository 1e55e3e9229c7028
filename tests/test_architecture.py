"""The folders keep to the order that docs/architecture.md gives them."""

import re

from tests.training_runs import ROOT

PACKAGE = ROOT / "clinical_ie"


def test_a_folder_imports_only_those_listed_above_it():
    order = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8"), re.M)
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} <= set(order)
    for rank, folder in enumerate(order):
        for path in (PACKAGE / folder).rglob("*.py"):
            imported = set(re.findall(r"from clinical_ie\.(\w+)", path.read_text(encoding="utf-8")))
            assert imported <= set(order[: rank + 1]), path
