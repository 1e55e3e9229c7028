"""
What is compared for each task. A task maps a record to a set of items, and an item is a tuple of parts. A part that
is a `Bag` of words earns partial credit (R-SAT, section 6.3); any other part must be equal.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from clinical_ie.documents.record import Mention, Record, place

Task = Callable[[Record], set[tuple]]

_WORDS = re.compile(r"\d*[.,]?\d+|[^\W\d]+")
_PAPER_PROPERTIES = ("dosage", "frequency", "duration")


class Bag(tuple):
    """The words of a mention."""


def words(mention: Mention) -> tuple[str, ...]:
    return tuple(_WORDS.findall(mention["text"].lower())) or (mention["text"],)


def kind(prop: Mention) -> str:
    """An event's label, or another property's type."""
    return prop.get("label", "event") if prop["type"] == "event" else prop["type"]


def entities(record: Record, entity_type: str) -> Iterator[Mention]:
    return (entity for entity in record.get("entities", ()) if entity["type"] == entity_type)


def links(record: Record, entity_type: str) -> Iterator[tuple[Mention, Mention]]:
    return ((entity, prop) for entity in entities(record, entity_type) for prop in entity.get("properties", ()))


def properties(record: Record, entity_type: str) -> Iterator[Mention]:
    yield from (prop for _, prop in links(record, entity_type))
    yield from (prop for prop in record.get("unlinked", ()) if prop["of"] == entity_type)


def _spans(entity_type: str, record: Record) -> set[tuple]:
    return {place(entity) for entity in entities(record, entity_type)}


def _relations(entity_type: str, record: Record) -> set[tuple]:
    return {(place(entity), place(prop), kind(prop)) for entity, prop in links(record, entity_type)}


def _relations_across_turns(entity_type: str, record: Record) -> set[tuple]:
    return {item for item in _relations(entity_type, record) if item[0][0] != item[1][0]}


def _sx_property(record: Record) -> set[tuple]:
    return {(entity.get("label"), prop["type"], Bag(words(prop))) for entity, prop in links(record, "symptom")}


def _sx_status(record: Record) -> set[tuple]:
    return {(entity.get("label"), entity.get("status")) for entity in entities(record, "symptom")}


def _rx_property(record: Record) -> set[tuple]:
    return {
        (Bag(words(entity)), prop["type"], Bag(words(prop)))
        for entity, prop in links(record, "medication")
        if prop["type"] in _PAPER_PROPERTIES
    }


def _rx_status(record: Record) -> set[tuple]:
    return {(words(entity), entity.get("status")) for entity in entities(record, "medication")}


def _rx_dosage(record: Record) -> set[tuple]:
    return {(words(entity), words(prop)) for entity, prop in links(record, "medication") if prop["type"] == "dosage"}


def _rx_entities(record: Record) -> set[tuple]:
    drugs = {(place(entity), entity.get("label")) for entity in entities(record, "medication")}
    return drugs | {(place(p), p["type"]) for p in properties(record, "medication") if p["type"] != "event"}


def _rx_events(record: Record) -> set[tuple]:
    return {(place(prop), kind(prop)) for prop in properties(record, "medication") if prop["type"] == "event"}


_PREFIXES = {"symptom": "sx", "medication": "rx"}
_OWN_TASKS: dict[str, dict[str, Task]] = {
    "symptom": {"property": _sx_property, "status": _sx_status},
    "medication": {
        "property": _rx_property,
        "status": _rx_status,
        "dosage": _rx_dosage,
        "entities": _rx_entities,
        "events": _rx_events,
    },
}


def tasks_for(entity_types: Iterable[str]) -> dict[str, Task]:
    """Every type of entity has tasks for its spans and relations. Symptoms and medications have the papers' too."""
    tasks: dict[str, Task] = {}
    for entity_type in entity_types:
        generic: dict[str, Task] = {
            "spans": partial(_spans, entity_type),
            "relations": partial(_relations, entity_type),
            "relations_across_turns": partial(_relations_across_turns, entity_type),
        }
        for name, task in (_OWN_TASKS.get(entity_type, {}) | generic).items():
            tasks[f"{_PREFIXES.get(entity_type, entity_type)}_{name}"] = task
    return tasks
