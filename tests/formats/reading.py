"""Reads files as the commands do."""

from clinical_ie.formats.base import ReadOptions
from clinical_ie.formats.inputs import Inputs
from tests.training_runs import FIXTURES

SAMPLES = FIXTURES / "formats"


def read(*paths, **options):
    return [record for _, record in Inputs(paths, ReadOptions(**options)).records()]


def read_with_errors(*paths, **options):
    errors = []
    records = [record for _, record in Inputs(paths, ReadOptions(**options)).records(errors.append)]
    return records, list(map(str, errors))


def saved(folder, name, content, encoding="utf-8"):
    (folder / name).write_bytes(content.encode(encoding))
    return folder / name


def spoken(record):
    return [(turn.get("speaker"), turn["text"]) for turn in record["turns"]]
