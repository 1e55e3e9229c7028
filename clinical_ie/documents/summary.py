"""The summary of a visit: each symptom and medication once, with one status. docs/outputs.md defines the merge."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Optional

from clinical_ie.documents.record import Mention, Record, place
from clinical_ie.documents.structured import entities_of, said
from clinical_ie.documents.words import WORD, normal_form

# These outrank every other definite status, wherever in the visit they are said.
_PREVAILING = ("allergy", "experienced")
_INDEFINITE = ("other", None)


@dataclass
class Item:
    """One symptom or medication. `mentions` are all of them; `properties` come from those that have its `status`."""

    type: str
    name: str
    label: Optional[str]
    code: dict
    status: Optional[str]
    conflicts: list[str]
    properties: list[Mention]
    mentions: list[Mention]

    @property
    def agreeing(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.get("status") == self.status]

    @property
    def last_event(self) -> Optional[str]:
        events = [prop for mention in self.agreeing for prop in mention["properties"] if prop["type"] == "event"]
        return max(events, key=place).get("label") if events else None


def summarize(record: Record) -> list[Item]:
    """The items in the order in which they first come up."""
    groups: dict[tuple, list[Mention]] = {}
    for entity in entities_of(record):
        groups.setdefault((entity["type"], *_identity(entity)), []).append(entity)
    return [_merged(mentions) for mentions in groups.values()]


def meaning(prop: Mention) -> tuple:
    """Equal for properties that say the same, such as `b.i.d.` and `twice a day`."""
    return prop["type"], prop.get("label") or (
        json.dumps(prop["value"], sort_keys=True) if prop.get("value") else _words(prop)
    )


def distinct(properties: Iterable[Mention]) -> list[Mention]:
    """The first of each meaning and step. One without a step is dropped if a step says the same."""
    properties = list(properties)
    in_steps = {meaning(prop) for prop in properties if "step" in prop}
    firsts: dict[tuple, Mention] = {}
    for prop in properties:
        if "step" in prop or meaning(prop) not in in_steps:
            firsts.setdefault((meaning(prop), prop.get("step")), prop)
    return list(firsts.values())


def _words(mention: Mention) -> str:
    return " ".join(normal_form(word) for word in WORD.findall(said(mention)) if word != "-")


def _names_a_symptom(entity: Mention) -> bool:
    """Whether the label says which symptom it is. `other_symptom` does not, nor does a medication's `drug_name`."""
    last_part = (entity.get("label") or "other").rpartition("/")[2]
    return entity["type"] == "symptom" and not last_part.startswith("other")


def _identity(entity: Mention) -> tuple[str, str]:
    if _names_a_symptom(entity):
        return "label", entity["label"]
    if entity.get("code", {}).get("id"):
        return "code", entity["code"]["id"]
    words = _words(entity)
    return "words", words.removesuffix("s") if len(words.rpartition(" ")[2]) > 3 else words


def _merged(mentions: list[Mention]) -> Item:
    statuses = [mention.get("status") for mention in mentions]
    definite = [status for status in statuses if status not in _INDEFINITE]
    prevailing = [status for status in _PREVAILING if status in definite]
    status = prevailing[0] if prevailing else definite[-1] if definite else "other" if "other" in statuses else None
    first = mentions[statuses.index(status)]
    name = first["label"].rpartition("/")[2].replace("_", " ") if _names_a_symptom(first) else said(first)
    item = Item(first["type"], name, first.get("label"), first.get("code", {}), status, [], [], mentions)
    item.properties = distinct(prop for mention in item.agreeing for prop in mention["properties"])
    if len(set(definite)) > 1 or (status == "active" and item.last_event == "stop"):
        item.conflicts.append("status")
    if item.type == "medication":
        item.conflicts += [kind for kind in ("dosage", "frequency", "route") if _disagree(item.properties, kind)]
    return item


def _disagree(properties: list[Mention], kind: str) -> bool:
    """Whether two values answer one question for one step. `500 mg` and `2 tablets` answer different ones."""
    steps_by_question: dict[str, list[Optional[int]]] = {}
    for prop in properties:
        if prop["type"] == kind and (question := _question(kind, prop.get("value") or {})):
            steps_by_question.setdefault(question, []).append(prop.get("step"))
    return any(
        len(steps) > 1 and (None in steps or len(set(steps)) < len(steps)) for steps in steps_by_question.values()
    )


def _question(kind: str, value: dict) -> Optional[str]:
    if not value:
        return None
    if kind == "dosage":
        unit = value.get("unit", "mg" if "components" in value else "")
        return "mass" if unit in ("g", "mg", "ug", "ng") else "count" if unit.startswith("{") else unit or "number"
    if kind == "frequency":
        return "rate" if value.keys() & {"frequency", "frequencyMax", "count"} else None
    return kind
