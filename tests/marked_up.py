"""Records from marked-up text."""

import re

from clinical_ie.documents.validation import validate
from clinical_ie.normalize.values import add_values

_EVENTS = ("start", "stop", "start_stop", "increase")


def visit(*turns, **fields):
    """`[words|status]` is a medication, `[words|status|label]` a symptom, `{words|type}` a property of the entity
    before it. Speakers take turns, from the doctor. The record has its values."""
    record = {"id": "visit-1", **fields, "turns": [], "entities": []}
    for number, marked in enumerate(turns):
        text = ""
        for index, piece in enumerate(re.split(r"([\[{][^\[{}\]]*[\]}])", marked)):
            words, *tags = piece[1:-1].split("|") if index % 2 else [piece]
            span = {"turn": number, "start": len(text), "end": len(text + words), "text": words}
            text += words
            if tags and piece[0] == "[":
                kind = {"type": "symptom", "label": tags[1]} if tags[1:] else {"type": "medication"}
                record["entities"].append(
                    {**kind, **({"status": tags[0]} if tags[0] else {}), **span, "properties": []}
                )
            elif tags:
                kind = {"type": "event", "label": tags[0]} if tags[0] in _EVENTS else {"type": tags[0]}
                record["entities"][-1]["properties"].append({**kind, **span})
        record["turns"].append({"speaker": ("doctor", "patient")[number % 2], "text": text})
    return add_values(validate(record))
