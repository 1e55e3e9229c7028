"""Labelled notes from a compact form."""

import re

from clinical_ie.dataset_readers.record_trees import RecordTrees
from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.documents.record import with_labels


def note(marked):
    """`{aspirin|A}` is the drug A, and `{daily|frequency|AB}` a property of the drugs A and B."""
    text, drugs, properties = "", {}, []
    for plain, fields in re.findall(r"([^{]*)(?:\{(.*?)\})?", marked):
        text += plain
        if fields:
            words, *rest = fields.split("|")
            mention = {"start": len(text), "end": len(text) + len(words), "text": words}
            text += words
            if len(rest) == 1:
                drugs[rest[0]] = {"type": "medication", **mention, "properties": []}
            else:
                properties.append(({**dict(zip(("type", "label"), rest[0].split(":"))), **mention}, rest[1]))
    for prop, owners in properties:
        for owner in owners:
            drugs[owner]["properties"].append(prop)
    unlinked = [{**prop, "of": "medication"} for prop, owners in properties if not owners]
    return with_labels({"text": text}, list(drugs.values()), unlinked)


def converter(record):
    return RecordTrees(TokenizedRecord(record, ClinicalTokenizer()), "medication")
