"""Rewrites parts of a record's text, and keeps its mentions on their words."""

from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate
from typing import Any, Optional

from clinical_ie.documents.record import (
    LABEL_FIELDS,
    Mention,
    Place,
    Record,
    mention_at,
    mentions_of,
    place,
    turns_of,
    with_labels,
)


def replace_spans(record: Record, replacements: dict[Place, str]) -> Record:
    """A copy with new text at these places. A place is left alone if a mention or another place has an edge inside."""
    texts = [turn["text"] for turn in turns_of(record)]
    edges: dict[int, set[int]] = defaultdict(set)
    for turn, start, end in [*map(place, mentions_of(record)), *replacements]:
        edges[turn] |= {start, end}
    edits = defaultdict(list)
    for (turn, start, end), new in sorted(replacements.items()):
        if edges[turn].isdisjoint(range(start + 1, end)):
            edits[turn].append((start, end, new))

    shifts = {}
    for turn, changes in edits.items():
        growth = accumulate((len(new) - (end - start) for start, end, new in changes), initial=0)
        shifts[turn] = [end for _, end, _ in changes], list(growth)
        for start, end, new in reversed(changes):
            texts[turn] = texts[turn][:start] + new + texts[turn][end:]

    def moved(mention: Mention) -> Mention:
        turn, start, end = place(mention)
        ends, growth = shifts.get(turn, ([], [0]))
        start, end = (offset + growth[bisect_right(ends, offset)] for offset in (start, end))
        copy = {**mention, "start": start, "end": end, "text": texts[turn][start:end]}
        if "fragments" in mention:
            copy["fragments"] = [
                [edge + growth[bisect_right(ends, edge)] for edge in pair] for pair in copy["fragments"]
            ]
        if "properties" in mention:
            copy["properties"] = [moved(prop) for prop in mention["properties"]]
        return copy

    edited = {**record, **{key: [moved(mention) for mention in record[key]] for key in LABEL_FIELDS if key in record}}
    if "turns" in record:
        return {**edited, "turns": [{**turn, "text": text} for turn, text in zip(record["turns"], texts)]}
    return {**edited, "text": texts[0]}


def insert_records(record: Record, insertions: dict[tuple[int, int], Record]) -> Record:
    """
    A copy with other records, and their entities, inserted at these turns and offsets, which lie in no mention. All
    are notes, or all conversations. Where the speaker stays the same, the words run on in one turn.
    """
    turns: list[dict[str, Any]] = []
    # By a record's key and its turn: where each piece starts, then its new turn and how far it moved.
    moves: dict[tuple, list[tuple[int, int, int]]] = defaultdict(list)

    def append(key: Optional[tuple], index: int, turn: dict[str, Any], start: int, end: Optional[int]) -> None:
        if turns and turns[-1].get("speaker") == turn.get("speaker"):
            turns[-1]["text"] += " "
        else:
            turns.append({**turn, "text": ""})
        moves[key, index].append((start, len(turns) - 1, len(turns[-1]["text"]) - start))
        turns[-1]["text"] += turn["text"][start:end]

    for index, turn in enumerate(turns_of(record)):
        start = 0
        for key in sorted(key for key in insertions if key[0] == index):
            if key[1] > start:
                append(None, index, turn, start, key[1])
            for number, inserted in enumerate(turns_of(insertions[key])):
                append(key, number, inserted, 0, None)
            start = key[1]
        if start < len(turn["text"]) or not start:
            append(None, index, turn, start, None)

    def moved(key: Optional[tuple], mention: Mention) -> Mention:
        turn, start, end = place(mention)
        _, turn, shift = max(move for move in moves[key, turn] if move[0] <= start)
        copy = mention | mention_at(edited, turn, start + shift, end + shift)
        if "fragments" in mention:
            copy["fragments"] = [[edge + shift for edge in pair] for pair in mention["fragments"]]
        if "properties" in mention:
            copy["properties"] = [moved(key, prop) for prop in mention["properties"]]
        return copy

    edited = record | ({"turns": turns} if "turns" in record else {"text": turns[0]["text"]})
    sources = [(None, record), *insertions.items()]
    labels = ([moved(key, m) for key, source in sources for m in source.get(name, ())] for name in LABEL_FIELDS)
    return with_labels(edited, *labels)
