"""Joins four public corpora's text with our labels, which ship in visits/ as offsets."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from clinical_ie.documents.record import InputError, Mention, Record, mention_at, place, turns_of
from clinical_ie.documents.words import stable_hash
from clinical_ie.formats.decoding import open_text, read_text
from clinical_ie.formats.inputs import Inputs
from clinical_ie.formats.text import as_conversation, utterances

LABELS = Path(__file__).with_name("visits")

Files = dict[str, Path]

_MTS_PARTS = {"TrainingSet": "train", "ValidationSet": "valid", "TestSet-1": "test1", "TestSet-2": "test2"}
_SPEAKER = re.compile(r"[dp]|(?:doctor|patient|guest)\w*", re.IGNORECASE)
_PHRASE_WORDS = 8


def visits(files_of: Callable[[str], Files]) -> dict[str, list[Record]]:
    """The six labelled splits, and `unlabelled`: the other conversations and notes, less those close to dev or test."""
    readers = {"aci_bench": _aci, "primock57": _primock, "fareez_osce": _osce, "mts_dialog": _mts}
    texts = {record["id"]: record for name, read in readers.items() for record in read(files_of(name))}
    splits = {
        path.stem: [_labelled(texts, json.loads(line)) for line in read_text(path).splitlines()]
        for path in sorted(LABELS.glob("*.jsonl"))
    }
    labelled = {record["id"] for records in splits.values() for record in records}
    held_out = [record for name, records in splits.items() if not name.endswith("train") for record in records]
    return splits | {"unlabelled": _apart_from(held_out, (r for r in texts.values() if r["id"] not in labelled))}


def _labelled(texts: dict[str, Record], labels: Record) -> Record:
    record = texts[labels["id"]]
    if stable_hash("\n".join(turn["text"] for turn in turns_of(record))) != labels["text_crc"]:
        raise InputError(f"{labels['id']}: the text is not the one that was labelled")

    def with_text(mention: Mention) -> Mention:
        filled = {key: value for key, value in mention.items() if key != "properties"}
        filled |= mention_at(record, *place(mention))
        if "properties" in mention:
            filled["properties"] = [with_text(prop) for prop in mention["properties"]]
        return filled

    return {**record, "entities": [with_text(entity) for entity in labels["entities"]]}


def _apart_from(held_out: list[Record], records: Iterable[Record]) -> list[Record]:
    """The sources repeat some texts under other ids. A visit goes if a fifth of a text's phrases are held out."""
    records = list(records)
    phrases = set().union(*map(_phrases, held_out))
    close = [record for record in records if 5 * len((own := _phrases(record)) & phrases) >= len(own)]
    excluded = {record["id"].removesuffix("/note") for record in held_out + close}
    return [record for record in records if record["id"].removesuffix("/note") not in excluded]


def _phrases(record: Record) -> set[str]:
    words = " ".join(turn["text"] for turn in turns_of(record)).lower().split()
    return {" ".join(words[start : start + _PHRASE_WORDS]) for start in range(max(len(words) - _PHRASE_WORDS, 0) + 1)}


def _conversation(name: str, text: str) -> Record:
    """The labels were made without the words above the first speaker, which one transcript has."""
    found = utterances(text, lambda label: _SPEAKER.fullmatch(label) is not None)
    return {"id": name, **as_conversation(text, [utterance for utterance in found if utterance.speaker])}


def _csv_rows(files: Files) -> Iterator[tuple[str, dict[str, str]]]:
    for name, path in files.items():
        if name.endswith(".csv"):
            with open_text(path) as file:
                yield from ((name, row) for row in csv.DictReader(file))


def _aci(files: Files) -> Iterator[Record]:
    for _, row in _csv_rows(files):
        yield _conversation(f"aci/{row['encounter_id']}", row["dialogue"])
        yield {"id": f"aci/{row['encounter_id']}/note", "text": row["note"]}


def _mts(files: Files) -> Iterator[Record]:
    for file, row in _csv_rows(files):
        name = next(f"mts/{part}-{row['ID']}" for marker, part in _MTS_PARTS.items() if marker in file)
        yield _conversation(name, row["dialogue"])
        yield {"id": f"{name}/note", "text": row["section_text"]}


def _osce(files: Files) -> Iterator[Record]:
    return (_conversation(f"osce/{path.stem}", read_text(path)) for path in files.values())


def _primock(files: Files) -> Iterator[Record]:
    for _, record in Inputs(path for path in files.values() if path.suffix == ".TextGrid").records():
        name = record["id"]
        turns = [{"speaker": turn["speaker"], "text": turn["text"]} for turn in record["turns"]]
        yield {"id": f"primock/{name}", "turns": turns}
        yield {"id": f"primock/{name}/note", "text": json.loads(read_text(files[f"notes/{name}.json"]))["note"]}
