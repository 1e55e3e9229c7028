"""Says which brat labels are entities, which are their properties, and what they are called in a record."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional, Union

from clinical_ie.documents.record import InputError, Mention
from clinical_ie.formats.decoding import read_text
from clinical_ie.formats.jsonl import parse_line

_UNCERTAIN = {f"POLARITY={value}": {"status": "other"} for value in ("UNCERTAIN", "MAYBE_POS", "MAYBE_NEG")}

PRESETS: dict[str, dict[str, Any]] = {
    "maccrobat": {
        "Sign_symptom": {
            "fields": {"type": "symptom", "status": "experienced"},
            "attributes": {"POLARITY=NEG": {"status": "not_experienced"}, **_UNCERTAIN},
            "properties": {
                "Severity": "severity",
                "Duration": "duration",
                "Biological_structure": "location",
                "Frequency": "frequency",
            },
            "relations": ["MODIFY", "OVERLAP"],
        },
        "Medication": {
            "fields": {"type": "medication", "status": "active"},
            "attributes": {"POLARITY=NEG": {"status": "inactive"}, **_UNCERTAIN},
            "properties": {
                "Dosage": "dosage",
                "Frequency": "frequency",
                "Duration": "duration",
                "Administration": "route",
            },
            "relations": ["MODIFY", "OVERLAP"],
        },
    },
    # n2c2 2018, track 2, has no statuses. Its Strength and Dosage are both a `dosage` in our guidelines.
    "n2c2": {
        "Drug": {
            "fields": "medication",
            "properties": {
                "Strength": "dosage",
                "Dosage": "dosage",
                "Frequency": "frequency",
                "Duration": "duration",
                "Route": "route",
            },
        }
    },
}


@dataclass
class EntityRule:
    """Its brat names are in lower case. With no `relations`, every relation links."""

    fields: Mention
    attributes: dict[str, Mention] = field(default_factory=dict)
    properties: dict[str, Mention] = field(default_factory=dict)
    relations: Optional[set[str]] = None

    def fields_for(self, attributes: dict[str, str]) -> Mention:
        fields = dict(self.fields)
        for name, value in attributes.items():
            fields |= self.attributes.get(name, {}) | self.attributes.get(f"{name}={value.lower()}", {})
        return fields


def load_mapping(source: str) -> dict[str, EntityRule]:
    """From a preset's name or a JSON file: the rule of each brat type that is an entity."""
    if source not in PRESETS and not Path(source).is_file():
        raise InputError(f"the mapping {source} is neither a file nor one of {', '.join(PRESETS)}")
    rules = PRESETS.get(source) or parse_line(read_text(Path(source)), source)
    try:
        return {name.lower(): _rule(**rule) for name, rule in rules.items()}
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            f"{source}: a mapping gives each entity's brat type an object with `fields`, and perhaps `attributes`, "
            "`properties` and `relations`"
        ) from None


def _rule(
    fields: Any, attributes: Optional[dict] = None, properties: Optional[dict] = None, relations: Optional[list] = None
) -> EntityRule:
    return EntityRule(
        _fields(fields),
        {name.lower(): {**changes} for name, changes in (attributes or {}).items()},
        {name.lower(): _fields(value) for name, value in (properties or {}).items()},
        None if relations is None else {name.lower() for name in [] + relations},
    )


def _fields(value: Union[str, Mention]) -> Mention:
    return {"type": value} if isinstance(value, str) else {"type": value["type"], **value}
