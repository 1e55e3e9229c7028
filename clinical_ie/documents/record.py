"""Records stay plain JSON, so that fields we know nothing of pass through. docs/records.md defines the format."""

from collections.abc import Iterator
from typing import Any, Optional

Record = dict[str, Any]
Mention = dict[str, Any]
Place = tuple[int, int, int]

FORMAT_VERSION = 1
LABEL_FIELDS = ("entities", "unlinked")


class InputError(ValueError):
    """Something is wrong with a user's input. The message says where and why, and never quotes the text."""


def turns_of(record: Record) -> list[dict[str, Any]]:
    """The turns of a conversation. A note is one turn without a speaker."""
    return record["turns"] if "turns" in record else [{"text": record["text"]}]


def place(mention: Mention) -> Place:
    """Turn, start and end: sorts in reading order."""
    return mention.get("turn") or 0, mention["start"], mention["end"]


def mention_at(record: Record, turn: int, start: int, end: int) -> Mention:
    """The fields that locate a mention."""
    if "turns" in record:
        return {"turn": turn, "start": start, "end": end, "text": record["turns"][turn]["text"][start:end]}
    return {"start": start, "end": end, "text": record["text"][start:end]}


def mentions_of(record: Record) -> Iterator[Mention]:
    """Every entity and property. A shared property comes once for each of its entities."""
    for entity in record.get("entities", ()):
        yield entity
        yield from entity.get("properties", ())
    yield from record.get("unlinked", ())


def without_labels(record: Record) -> Record:
    return {key: value for key, value in record.items() if key not in LABEL_FIELDS}


def with_labels(record: Record, entities: list[Mention], unlinked: Optional[list[Mention]] = None) -> Record:
    """A copy of the record with these mentions, in reading order, in place of any that it had."""
    labelled = {**without_labels(record), "format_version": FORMAT_VERSION, "entities": sorted(entities, key=place)}
    if unlinked:
        labelled["unlinked"] = sorted(unlinked, key=place)
    return labelled


def describe(record: Any) -> str:
    """Names a record in a message."""
    name = record.get("id") if isinstance(record, dict) else None
    return f"record {name!r:.80}" if isinstance(name, (str, int)) else "a record without an id"
