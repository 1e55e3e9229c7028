"""Checks a record against the format. Messages give the path of the faulty field, never its value."""

import math
from typing import Any

from clinical_ie.documents.record import FORMAT_VERSION, InputError, Record, describe, turns_of

MAX_TEXT_CHARACTERS = 2_000_000
MAX_SOURCE_CHARACTERS = 16_000_000
MAX_DEPTH = 32
TOO_LONG = f"its text is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters; split it"
TOO_LARGE = f"the record takes more than the limit of {MAX_SOURCE_CHARACTERS:,} characters in its file"
TOO_DEEP = f"the record is nested more deeply than the limit of {MAX_DEPTH} levels"

_JSON_NAMES = {dict: "an object", list: "a list", str: "a string", int: "a whole number"}


def validate(record: Any, origin: str = "") -> Record:
    """Returns the record, or raises an `InputError` that starts with `origin`, such as `visits.jsonl, line 3`."""
    try:
        _check_text(record)
        _check_limits(record)
        _check_labels(record)
    except InputError as error:
        raise InputError(": ".join(filter(None, (origin, describe(record), str(error))))) from None
    return record


def _expect(value: Any, kind: type, path: str) -> Any:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise InputError(f"{path} {'is missing' if value is None else 'must be ' + _JSON_NAMES[kind]}")
    return value


def _check_text(record: Any) -> None:
    _expect(record, dict, "the record")
    if not 1 <= _expect(record.get("format_version", 1), int, "format_version") <= FORMAT_VERSION:
        raise InputError(f"format_version is unknown: this release reads versions up to {FORMAT_VERSION}")
    if ("turns" in record) == ("text" in record):
        raise InputError("it needs either `turns` (a conversation) or `text` (a note), and not both")
    if "text" in record:
        _expect(record["text"], str, "text")
        return
    for index, turn in enumerate(_expect(record["turns"], list, "turns")):
        _expect(turn, dict, f"turns[{index}]")
        _expect(turn.get("text"), str, f"turns[{index}].text")
        if turn.get("speaker") is not None:
            _expect(turn["speaker"], str, f"turns[{index}].speaker")


def _check_limits(record: Record) -> None:
    turns = turns_of(record)
    if sum(len(turn["text"]) for turn in turns) + len(turns) - 1 > MAX_TEXT_CHARACTERS:
        raise InputError(TOO_LONG)
    level: list[Any] = [record]
    for _ in range(MAX_DEPTH):
        values = [value for parent in level for value in (parent.values() if isinstance(parent, dict) else parent)]
        if any(isinstance(value, float) and not math.isfinite(value) for value in values):
            raise InputError("a number is not finite")
        # By identity, so that a Python object that holds itself stays cheap.
        level = list({id(value): value for value in values if isinstance(value, (dict, list))}.values())
        if not level:
            return
    raise InputError(TOO_DEEP)


def _check_labels(record: Record) -> None:
    for index, entity in enumerate(_expect(record.get("entities", []), list, "entities")):
        path = f"entities[{index}]"
        _check_mention(record, entity, path)
        for number, prop in enumerate(_expect(entity.get("properties", []), list, f"{path}.properties")):
            _check_property(record, prop, f"{path}.properties[{number}]")
    for index, prop in enumerate(_expect(record.get("unlinked", []), list, "unlinked")):
        _check_property(record, prop, f"unlinked[{index}]")
        _check_name(prop.get("of"), f"unlinked[{index}].of")


def _check_name(name: Any, path: str) -> None:
    if not _expect(name, str, path) or not name.isprintable():
        raise InputError(f"{path} must be a name: not empty, and without tabs or line breaks")


def _check_property(record: Record, prop: Any, path: str) -> None:
    _check_mention(record, prop, path)
    if "properties" in prop:
        raise InputError(f"{path} has properties, which only an entity may have")


def _check_mention(record: Record, mention: Any, path: str) -> None:
    _expect(mention, dict, path)
    _check_name(mention.get("type"), f"{path}.type")
    for key in ("label", "status"):
        if mention.get(key) is not None:
            _check_name(mention[key], f"{path}.{key}")
    confidence = mention.get("confidence", 1)
    if isinstance(confidence, bool) or not isinstance(confidence, (int, float)) or not 0 <= confidence <= 1:
        raise InputError(f"{path}.confidence must be a number from 0 to 1")
    _expect(mention.get("step", 0), int, f"{path}.step")
    turns, turn = turns_of(record), 0
    if "turns" in record:
        turn = _expect(mention.get("turn"), int, f"{path}.turn")
        if not 0 <= turn < len(turns):
            raise InputError(f"{path}.turn is {turn}, but there are {len(turns)} turns, counted from 0")
    elif mention.get("turn") is not None:
        raise InputError(f"{path} has a turn, but the record is a note")
    text = turns[turn]["text"]
    start, end = (_expect(mention.get(key), int, f"{path}.{key}") for key in ("start", "end"))
    if not 0 <= start < end <= len(text):
        raise InputError(f"{path} has the offsets {start}-{end}, which are no span of its {len(text)} characters")
    if _expect(mention.get("text"), str, f"{path}.text") != text[start:end]:
        raise InputError(f"{path}.text is not what stands at {start}-{end}; offsets count characters, not bytes")
    if mention["text"].isspace():
        raise InputError(f"{path} covers only white space")
    if "fragments" in mention and not _are_fragments(mention["fragments"], start, end):
        raise InputError(f"{path}.fragments must be [start, end] pairs, in order, that run from {start} to {end}")


def _are_fragments(fragments: Any, start: int, end: int) -> bool:
    if not isinstance(fragments, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in fragments):
        return False
    edges = [edge for pair in fragments for edge in pair]
    return (
        all(type(edge) is int for edge in edges) and edges == sorted(edges) and edges[:1] + edges[-1:] == [start, end]
    )
