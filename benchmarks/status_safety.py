"""
How many of the allergy and inactive drugs that a model finds it calls active.

Usage: python benchmarks/status_safety.py GOLD.jsonl PREDICTED.jsonl
"""

import sys

from clinical_ie.corpora.paths import read_records
from clinical_ie.documents.record import place
from clinical_ie.metrics.comparison import paired
from clinical_ie.metrics.tasks import entities


def overlap(a, b):
    return place(a)[0] == place(b)[0] and a["start"] < b["end"] and b["start"] < a["end"]


def called_active(pairs):
    """For each such drug that a predicted one overlaps, whether any of those is active."""
    for gold, predicted in pairs:
        for drug in entities(gold, "medication"):
            found = [other for other in entities(predicted, "medication") if overlap(drug, other)]
            if found and drug["status"] in ("allergy", "inactive"):
                yield any(other["status"] == "active" for other in found)


if __name__ == "__main__":
    wrong = list(called_active(paired(read_records(sys.argv[1]), read_records(sys.argv[2]))))
    print(f"{sum(wrong)} of {len(wrong)} ({sum(wrong) / len(wrong):.1%}) are called active")
