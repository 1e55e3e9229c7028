"""Reads the data paths of a config."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Union

from clinical_ie.corpora.phrases import generate
from clinical_ie.corpora.sources import cache_folder
from clinical_ie.documents.record import InputError, Record
from clinical_ie.formats.base import ReadOptions
from clinical_ie.formats.brat_mapping import PRESETS
from clinical_ie.formats.inputs import Inputs

DataPath = Union[str, PathLike, Sequence[Union[str, PathLike]]]

_STARTER = "starter:"
_CORPUS = "corpus:"


def resolve(path: Union[str, PathLike]) -> Path:
    """
    `starter:notes.train` names a file of the starter corpus, wherever the package is installed, and
    `corpus:visits/notes.dev.jsonl` one that `clinical-ie corpus` has put in the cache. Nothing is downloaded here.
    """
    if str(path).startswith(_CORPUS):
        name = str(path).removeprefix(_CORPUS)
        if not (cache_folder() / name).exists():
            raise InputError(f"{path} is not in the cache; run `clinical-ie corpus {name.partition('/')[0]}` first")
        return cache_folder() / name
    if str(path).startswith(_STARTER):
        return Path(__file__).parent / "starter" / f"{str(path).removeprefix(_STARTER)}.jsonl"
    return Path(path)


def read_records(paths: DataPath) -> Iterator[tuple[str, Record]]:
    """
    Yields the valid records of files or folders in any input format, each with its origin. A file with no known
    extension is JSONL. `n2c2:FOLDER` reads brat files with that preset, and `phrases:500` generates 500 records.
    """
    for path in [paths] if isinstance(paths, (str, PathLike)) else paths:
        preset, colon, rest = str(path).partition(":")
        if colon and preset in PRESETS:
            yield from Inputs([Path(rest)], ReadOptions(mapping=preset)).records()
        elif preset == "phrases" and rest.isdecimal():
            yield from ((record["id"], record) for record in generate(int(rest)))
        else:
            yield from Inputs([resolve(path)], default_format="jsonl").records()
