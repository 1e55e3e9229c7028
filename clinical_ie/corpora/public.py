"""Builds a public corpus or terminology in a folder."""

import shutil
from functools import partial
from pathlib import Path
from typing import Optional

from clinical_ie.corpora.public_visits import LABELS, Files, visits
from clinical_ie.corpora.sources import DEFAULT_MIRROR, source_files
from clinical_ie.documents.record import Record
from clinical_ie.formats.base import ReadOptions
from clinical_ie.formats.inputs import Inputs
from clinical_ie.formats.jsonl import JsonlOutput
from clinical_ie.formats.outputs import atomic_output, refuse_as_output

NAMES = ("visits", "maccrobat", "top", "symp", "disease_ontology", "drugbank", "bdpm")


def build(name: str, folder: Path, source: Optional[Path] = None, mirror: str = DEFAULT_MIRROR) -> list[Path]:
    """Labelled corpora become JSONL splits; other sources' files are copied as they are. Returns the files."""
    files_of = partial(source_files, source=source, mirror=mirror)
    splits: dict[str, list[Record]] = {}
    copies: list[Path] = []
    if name == "visits":
        splits, copies = visits(files_of), [LABELS / "GUIDELINES.md", LABELS / "symptoms.txt"]
    elif name == "maccrobat":
        splits = _maccrobat(files_of(name))
    else:
        copies = list(files_of(name).values())
    for path in copies:
        refuse_as_output(folder / path.name, [path])
    for split, records in splits.items():
        with atomic_output(folder / f"{split}.jsonl") as draft:
            JsonlOutput().write(records, draft)
    for path in copies:
        with atomic_output(folder / path.name) as draft:
            shutil.copyfile(path, draft)
    return [folder / f"{split}.jsonl" for split in splits] + [folder / path.name for path in copies]


def _maccrobat(files: Files) -> dict[str, list[Record]]:
    """Of each ten documents in order of name, two are test and the third is dev."""
    splits: dict[str, list[Record]] = {"train": [], "dev": [], "test": []}
    for index, (_, record) in enumerate(Inputs(sorted(files.values()), ReadOptions(mapping="maccrobat")).records()):
        splits[{0: "test", 1: "test", 2: "dev"}.get(index % 10, "train")].append(record)
    return splits
