"""Records as flat rows, for tables and DataFrames. docs/outputs.md describes the columns."""

import json
from collections.abc import Iterator
from typing import Any, Optional

from clinical_ie.documents.record import Mention, Record, turns_of
from clinical_ie.documents.structured import entities_of, said
from clinical_ie.documents.summary import distinct, summarize

Row = dict[str, Any]

_VISIT = dict.fromkeys(("id", "patient", "encounter", "date"), str)
_CONCEPT = dict.fromkeys(("label", "status", "code", "code_name"), str)
_PROPERTY_TYPES = ("dosage", "frequency", "duration", "route", "condition", "event", "severity", "location")
# A column, its type, the type of property that fills it, and the path into that property's value.
_VALUES = [
    ("dose_amount", float, "dosage", "amount"),
    ("dose_amount_max", float, "dosage", "amountMax"),
    ("dose_unit", str, "dosage", "unit"),
    ("times", int, "frequency", "frequency"),
    ("times_max", int, "frequency", "frequencyMax"),
    ("period", float, "frequency", "period"),
    ("period_max", float, "frequency", "periodMax"),
    ("period_unit", str, "frequency", "periodUnit"),
    ("duration_value", float, "duration", "boundsDuration.value"),
    ("duration_unit", str, "duration", "boundsDuration.unit"),
    ("route_name", str, "route", "route"),
]
_PROPERTIES = {
    **dict.fromkeys((*_PROPERTY_TYPES, "other_properties"), str),
    **{column: kind for column, kind, _, _ in _VALUES},
    "as_needed": bool,
    "properties": str,
}
ENTITY_COLUMNS: dict[str, type] = {
    **_VISIT,
    "type": str,
    "text": str,
    **_CONCEPT,
    "confidence": float,
    "turn": int,
    "speaker": str,
    "start": int,
    "end": int,
    "start_time": str,
    "end_time": str,
    **_PROPERTIES,
}
SUMMARY_COLUMNS: dict[str, type] = {
    **_VISIT,
    "type": str,
    "name": str,
    **_CONCEPT,
    "conflicts": str,
    "mentions": int,
    "mention_statuses": str,
    "confidence": float,
    "start_time": str,
    "end_time": str,
    **_PROPERTIES,
}


def entity_rows(record: Record) -> Iterator[Row]:
    turns = turns_of(record)
    for entity in entities_of(record):
        turn = turns[entity.get("turn") or 0]
        row = {
            **{key: entity.get(key) for key in ("type", "label", "status", "confidence", "turn", "start", "end")},
            **{key: as_text(turn.get(key)) for key in ("speaker", "start_time", "end_time")},
            "text": said(entity),
        }
        yield _completed(row, ENTITY_COLUMNS, record, entity.get("code", {}), entity["properties"])


def summary_rows(record: Record) -> Iterator[Row]:
    turns = turns_of(record)
    for item in summarize(record):
        row = {
            "type": item.type,
            "name": item.name,
            "label": item.label,
            "status": item.status,
            "conflicts": _joined(item.conflicts),
            "mentions": len(item.mentions),
            "mention_statuses": _joined([mention.get("status") or "none" for mention in item.mentions]),
            "confidence": max((each["confidence"] for each in item.agreeing if "confidence" in each), default=None),
            "start_time": as_text(turns[item.mentions[0].get("turn") or 0].get("start_time")),
            "end_time": as_text(turns[item.mentions[-1].get("turn") or 0].get("end_time")),
        }
        yield _completed(row, SUMMARY_COLUMNS, record, item.code, item.properties)


def as_text(value: Any) -> Optional[str]:
    """For a field that may hold any JSON value."""
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def shown(prop: Mention) -> str:
    """A property in words: `step 2: 10 mg`, or `come off (stop)`."""
    words = f"{said(prop)} ({prop['label']})" if prop.get("label") not in (None, said(prop).lower()) else said(prop)
    return f"step {prop['step'] + 1}: {words}" if "step" in prop else words


def _joined(texts: list[str]) -> Optional[str]:
    return " | ".join(texts) or None


def _completed(row: Row, columns: dict[str, type], record: Record, code: dict, properties: list[Mention]) -> Row:
    row = {**dict.fromkeys(columns), **row, "code": code.get("id"), "code_name": code.get("name")}
    row |= {key: as_text(record.get(key)) for key in _VISIT}
    if properties:
        row |= {kind: _joined([shown(prop) for prop in properties if prop["type"] == kind]) for kind in _PROPERTY_TYPES}
        others = [f"{prop['type']}: {shown(prop)}" for prop in properties if prop["type"] not in _PROPERTY_TYPES]
        row |= {"other_properties": _joined(others), "properties": json.dumps(properties, ensure_ascii=False)}
        # A row has room for one regimen: the dose of one step must not stand beside the duration of another.
        if not any("step" in prop for prop in properties):
            row |= _values(distinct(properties))
    return row


def _values(properties: list[Mention]) -> Row:
    row: Row = {}
    for column, _, kind, path in _VALUES:
        values = [prop.get("value", {}) for prop in properties if prop["type"] == kind]
        if kind == "frequency":  # `at night` beside `daily` is no second rate
            values = [value for value in values if not value or "period" in value]
        if len(values) == 1 and not values[0].keys() & {"count", "amounts"}:
            outer, _, key = path.rpartition(".")
            row[column] = (values[0].get(outer, {}) if outer else values[0]).get(key)
    return {**row, "as_needed": any(prop.get("value", {}).get("asNeeded") for prop in properties) or None}
