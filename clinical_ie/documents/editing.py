"""Rewrites parts of a record's text, and keeps its mentions on their words."""

from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate

from clinical_ie.documents.record import LABEL_FIELDS, Mention, Place, Record, mentions_of, place, turns_of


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
