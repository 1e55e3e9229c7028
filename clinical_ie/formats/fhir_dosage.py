"""A medication's properties as FHIR Dosages. The words are always there; structure only where it has one reading."""

import re
from typing import Any, Optional

from clinical_ie.documents.record import Mention
from clinical_ie.documents.summary import Item, distinct, meaning
from clinical_ie.formats.rows import shown

SNOMED = "http://snomed.info/sct"

_REGIMEN = ("dosage", "frequency", "duration", "route", "condition")
_DEFINING = ("dosage", "frequency", "condition")
_READABLE_UNITS = {"[arb'U]": "unit", "[iU]": "IU", "10*6.[iU]": "million IU"}
_MOST_AT_ONCE = 4  # `5 mg, 30 tablets` is what is dispensed
_STRENGTH = re.compile(r"%|.*[/.](?:mL|uL|L|g|\{dose\})\)?")
_RATE = re.compile(r".*[/.](?:min|h|d|wk)\)?")
_SO_FAR = re.compile(r"\b(?:since|depuis|last|past)\b", re.IGNORECASE)


def dosages(item: Item) -> list[dict]:
    """One Dosage for each step of a taper. Structure comes from one mention, and never from conflicting ones."""
    stated = _regimen(item.properties)
    needed = {meaning(prop) for prop in stated if prop["type"] in _DEFINING}
    regimens = [_regimen(distinct(mention["properties"])) for mention in reversed(item.agreeing)]
    regimen = max((each for each in regimens if needed <= set(map(meaning, each))), key=len, default=None)
    if not regimen or item.conflicts:
        return [{"text": _text(stated)}] if stated else []
    steps: dict[Optional[int], list[Mention]] = {}
    for prop in regimen:
        steps.setdefault(prop.get("step"), []).append(prop)
    shared = steps.pop(None, [])
    if not steps:
        return [{"text": _text(stated), **_structure(regimen)}]
    has_total = any(_is_total(prop.get("value", {})) for prop in regimen)
    taper: list[dict] = []
    for number, step in enumerate(sorted(step for step in steps if step is not None), start=1):
        part = steps[step] + shared
        taper.append({"sequence": number, "text": _text(part), **_structure(part)})
        if has_total and not any(prop["type"] == "frequency" for prop in part):  # `3 g a day for a week, then 2 g`
            taper[-1].pop("doseAndRate", None)
    covered = set(map(meaning, regimen))
    return [*taper, {"text": _text([prop for prop in stated if meaning(prop) not in covered])}]


def _regimen(properties: list[Mention]) -> list[Mention]:
    return [prop for prop in properties if prop["type"] in _REGIMEN]


def _text(properties: list[Mention]) -> str:
    return ", ".join(map(shown, properties))


def _structure(properties: list[Mention]) -> dict:
    def values(kind: str) -> list[dict]:
        return [prop.get("value", {}) for prop in properties if prop["type"] == kind]

    doses, routes = values("dosage"), values("route")
    timings = values("frequency") + [dose["timing"] for dose in doses if "timing" in dose]
    dosage: dict[str, Any] = {}
    if any(value.get("asNeeded") for value in timings + values("condition")):
        dosage["asNeededBoolean"] = True
    known = {route.get("code"): route for route in routes + doses if "route" in route}
    if len(known) == 1:
        [route] = known.values()
        dosage["route"] = {"coding": [{"system": SNOMED, "code": route.get("code")}], "text": route.get("route")}
    # `3 g` beside a frequency that we do not understand, such as `in three doses`, may be the whole day's.
    repeat = _merged(timings) if all(timings) else None
    if repeat is None:
        return dosage
    repeat.pop("asNeeded", None)
    totals = [timing for timing in timings if _is_total(timing)]
    if _is_total(repeat):
        repeat = {key: value for key, value in repeat.items() if not key.startswith("period")}
    if repeat.pop("amounts", None) is None:
        dosage["doseAndRate"] = [_dose_and_rate([dose for dose in doses if set(dose) != {"timing"}], totals)]
    return {**dosage, "timing": {"repeat": {**_bounds(properties), **repeat}}}


def _is_total(timing: dict) -> bool:
    """`Per day`: FHIR would read a period without a frequency as once a day."""
    return "period" in timing and not timing.keys() & {"frequency", "frequencyMax"}


def _merged(timings: list[dict]) -> Optional[dict]:
    """None where they cannot all hold."""
    repeat: dict[str, Any] = {}
    for key, value in (field for timing in timings for field in timing.items()):
        if isinstance(value, list) and key != "amounts":
            repeat[key] = list(dict.fromkeys(repeat.get(key, []) + value))
        elif repeat.setdefault(key, value) != value:
            return None
    rates = [timing for timing in timings if "period" in timing and not _is_total(timing)]
    return None if len(rates) > 1 or repeat.keys() >= {"when", "timeOfDay"} else repeat


def _bounds(properties: list[Mention]) -> dict:
    durations = [prop for prop in properties if prop["type"] == "duration"]
    if len(durations) != 1 or _SO_FAR.search(durations[0]["text"]):
        return {}
    value = durations[0].get("value", {})
    return {
        "boundsDuration": _quantity(**value.get("boundsDuration", {})),
        "boundsRange": {end: _quantity(**length) for end, length in value.get("boundsRange", {}).items()},
        **{key: value.get(key) for key in ("count", "countMax")},
    }


def _dose_and_rate(doses: list[dict], totals: list[dict]) -> dict:
    """`500 mg` with `2 tablets` is a dose of 2 tablets. A strength alone, such as `1%`, is no dose."""
    if not all("components" in dose or "unit" in dose and "count" not in dose for dose in doses):
        return {}
    amounts = [dose for dose in doses if "unit" in dose and not _STRENGTH.fullmatch(dose["unit"])]
    counts = [dose for dose in amounts if dose["unit"].startswith("{")]
    if counts and len(doses) > 1 and counts[0].get("amount", 0) > _MOST_AT_ONCE:
        return {}
    amounts = counts or amounts
    if len(amounts) != 1:
        return {}
    unit = amounts[0]["unit"]
    low, high = (_quantity(amounts[0].get(key), unit) for key in ("amount", "amountMax"))
    kind = "rate" if _RATE.fullmatch(unit) else "dose"
    if totals:
        period = _quantity(totals[0]["period"], totals[0].get("periodUnit"))
        return {"rateRatio": {"numerator": low, "denominator": period}} if kind == "dose" and not high else {}
    return {f"{kind}Range": {"low": low, "high": high}} if high else {f"{kind}Quantity": low}


def _quantity(value: Optional[float] = None, unit: Optional[str] = None) -> Optional[dict]:
    if value is None or unit is None:
        return None
    readable = re.sub("[{}]", "", _READABLE_UNITS.get(unit, unit))
    return {"value": value, "unit": readable, "system": "http://unitsofmeasure.org", "code": unit}
