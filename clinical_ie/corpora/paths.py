"""Reads the data paths of a config."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Union

from clinical_ie.documents.record import Record
from clinical_ie.formats import jsonl

DataPath = Union[str, PathLike, Sequence[Union[str, PathLike]]]

_STARTER = "starter:"


def resolve(path: Union[str, PathLike]) -> Path:
    """`starter:notes.train` names a file of the starter corpus, wherever the package is installed."""
    if str(path).startswith(_STARTER):
        return Path(__file__).parent / "starter" / f"{str(path).removeprefix(_STARTER)}.jsonl"
    return Path(path)


def read_records(paths: DataPath) -> Iterator[tuple[str, Record]]:
    """Yields the valid records of one path or of several, each with its origin."""
    for path in [paths] if isinstance(paths, (str, PathLike)) else paths:
        yield from jsonl.read(resolve(path))
