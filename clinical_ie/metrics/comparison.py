"""Pairs predictions with gold records, and lists where they differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from clinical_ie.documents.record import InputError, Mention, Record, describe, place, turns_of
from clinical_ie.metrics.tasks import kind

Items = Iterable[tuple[str, Record]]

_CONTEXT = 40


def paired(gold: Items, predicted: Items) -> list[tuple[Record, Record]]:
    """
    By text, since offsets mean nothing otherwise; among equal texts by id, then in order. Every record must find its
    counterpart, so that no score rests on a part of the data.
    """
    waiting: dict[tuple, list[tuple[str, Record]]] = defaultdict(list)
    for origin, record in predicted:
        waiting[_text(origin, record)].append((origin, record))
    pairs = []
    for origin, record in gold:
        alike = waiting[_text(origin, record)]
        if not alike:
            raise InputError(f"{origin}: {describe(record)}: no predicted record has the same text")
        index = next((index for index, (_, other) in enumerate(alike) if other["id"] == record["id"]), 0)
        pairs.append((record, alike.pop(index)[1]))
    for origin, record in (item for alike in waiting.values() for item in alike):
        raise InputError(f"{origin}: {describe(record)}: no gold record has the same text")
    if not pairs:
        raise InputError("there are no records to score")
    return pairs


def _text(origin: str, record: Record) -> tuple[str, ...]:
    if "entities" not in record:
        raise InputError(f"{origin}: {describe(record)}: `entities` is missing; with no mentions it is an empty list")
    return tuple(turn["text"] for turn in turns_of(record))


def differences(gold: Record, predicted: Record) -> Iterator[str]:
    """A line for each entity that is missed or extra, and for each wrong class or link of the others."""
    true, found = ({(place(e), e["type"]): e for e in record["entities"]} for record in (gold, predicted))
    for key in sorted(true | found):
        entity = true.get(key) or found[key]
        if key not in true or key not in found:
            yield f"{'missed' if key in true else 'extra'} {entity['type']}: {_in_context(gold, entity)}"
            continue
        for field in ("label", "status"):
            if entity.get(field) not in (None, found[key].get(field)):
                yield f"{field} {found[key].get(field)} should be {entity[field]}: {_in_context(gold, entity)}"
        wanted, given = ({(place(p), kind(p)): p for p in side[key].get("properties", ())} for side in (true, found))
        for link in sorted(wanted.keys() ^ given.keys()):
            verdict, prop = ("missed", wanted[link]) if link in wanted else ("extra", given[link])
            yield f"{verdict} {link[1]} of {' '.join(entity['text'].split())}: {_in_context(gold, prop)}"


def _in_context(record: Record, mention: Mention) -> str:
    turn, start, end = place(mention)
    text = turns_of(record)[turn]["text"]
    shown = f"{text[max(start - _CONTEXT, 0) : start]}[{text[start:end]}]{text[end : end + _CONTEXT]}"
    where = f"turn {turn}, " if "turns" in record else ""
    return f"{' '.join(shown.split())} ({where}{start}-{end})"
