"""The shape of `value` and `code`. A user's records may hold fields of their own by these names."""

from typing import Any

from clinical_ie.documents.record import Mention, Record, place

_COUNTS = ("frequency", "frequencyMax", "count", "countMax")
_VALUE: dict[str, Any] = {
    **dict.fromkeys(_COUNTS, int),
    **dict.fromkeys(("amount", "amountMax", "period", "periodMax"), float),
    **dict.fromkeys(("unit", "periodUnit", "route", "code"), str),
    **dict.fromkeys(("when", "dayOfWeek", "timeOfDay"), [str]),
    "amounts": [float],
    "asNeeded": bool,
    "components": [{"amount": float, "unit": str}],
    "boundsDuration": {"value": float, "unit": str},
    "boundsRange": dict.fromkeys(("low", "high"), {"value": float, "unit": str}),
}
_VALUE |= {"timing": dict(_VALUE), "ago": dict(_VALUE)}
_FIELDS = {"value": _VALUE, "code": {"id": str, "name": str}}


def entities_of(record: Record) -> list[Mention]:
    """Copies of the entities and their properties, in reading order, without those fields where they do not fit."""
    return [
        {**_checked(entity), "properties": [_checked(prop) for prop in sorted(entity.get("properties", ()), key=place)]}
        for entity in sorted(record.get("entities", ()), key=place)
    ]


def said(mention: Mention) -> str:
    """A mention's words, without those in the gaps of a discontinuous span."""
    offset = mention["start"]
    pieces = mention.get("fragments") or [(offset, mention["end"])]
    return " ".join(mention["text"][start - offset : end - offset] for start, end in pieces)


def _checked(mention: Mention) -> Mention:
    return {key: value for key, value in mention.items() if key not in _FIELDS or _fits(value, _FIELDS[key])}


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(key in shape and _fits(value[key], shape[key]) for key in value)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(element, shape[0]) for element in value)
    if shape in (int, float):
        return type(value) in (int, shape) and 0 <= value < 2**31
    return isinstance(value, shape)
