"""The table of cases.txt."""

import json
from pathlib import Path

LINES = (Path(__file__).parent / "cases.txt").read_text(encoding="utf-8").splitlines()
CASES = [[cell.strip() for cell in line.split("|")] for line in LINES if not line.startswith("#")]


def expanded(kind, short):
    """The value that the table's short form stands for."""
    fields = {key: json.loads(value) for key, _, value in (f.partition("=") for f in short.split() if "=" in f)}
    numbers, unit = ([word for word in short.split() if "=" not in word] + [None, None])[:2]

    def ranged(text, name):
        return dict(zip((name, name + "Max"), map(float, text.split("-"))))

    if numbers is None:
        return fields or None
    if kind == "dosage":
        return ranged(numbers, "amount") | ({"unit": unit} if unit else {}) | fields
    if kind == "frequency":
        times, period = numbers.split("/")
        return ranged(times, "frequency") | ranged(period, "period") | {"periodUnit": unit} | fields
    ends = [{"value": float(number), "unit": unit} for number in numbers.split("-")]
    return {"boundsRange": dict(zip(("low", "high"), ends))} if ends[1:] else {"boundsDuration": ends[0]}
