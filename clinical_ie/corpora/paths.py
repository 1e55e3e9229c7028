"""Reads the data paths of a config."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Union

from clinical_ie.documents.record import Record
from clinical_ie.formats.base import ReadOptions
from clinical_ie.formats.brat_mapping import PRESETS
from clinical_ie.formats.inputs import Inputs

DataPath = Union[str, PathLike, Sequence[Union[str, PathLike]]]

_STARTER = "starter:"


def resolve(path: Union[str, PathLike]) -> Path:
    """`starter:notes.train` names a file of the starter corpus, wherever the package is installed."""
    if str(path).startswith(_STARTER):
        return Path(__file__).parent / "starter" / f"{str(path).removeprefix(_STARTER)}.jsonl"
    return Path(path)


def read_records(paths: DataPath) -> Iterator[tuple[str, Record]]:
    """
    Yields the valid records of files or folders in any input format, each with its origin. A file with no known
    extension is JSONL. `n2c2:FOLDER` reads brat files with that preset.
    """
    for path in [paths] if isinstance(paths, (str, PathLike)) else paths:
        preset, colon, rest = str(path).partition(":")
        if colon and preset in PRESETS:
            yield from Inputs([Path(rest)], ReadOptions(mapping=preset)).records()
        else:
            yield from Inputs([resolve(path)], default_format="jsonl").records()
