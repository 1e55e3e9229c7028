"""Adds structured values, taper steps and drug codes to a record. docs/values.md defines them."""

import json
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Optional

from clinical_ie.documents.record import Mention, Record, mentions_of, place, turns_of
from clinical_ie.documents.structured import said
from clinical_ie.documents.words import WORD
from clinical_ie.normalize.as_needed import parse_condition
from clinical_ie.normalize.dose import parse_dose
from clinical_ie.normalize.duration import parse_duration
from clinical_ie.normalize.frequency import parse_frequency
from clinical_ie.normalize.numbers import plain
from clinical_ie.normalize.route import parse_route
from clinical_ie.normalize.taper import number_steps
from clinical_ie.terminology.matcher import Terminology

_PARSERS: dict[str, Callable[[str], Optional[dict]]] = {
    "dosage": parse_dose,
    "frequency": parse_frequency,
    "duration": parse_duration,
    "route": parse_route,
    "condition": parse_condition,
}
_LONGEST_PHRASE = 200
_NUMERIC_KEYS = {
    "dosage": ("amount", "amountMax", "unit", "count", "components"),
    "frequency": ("frequency", "frequencyMax", "period", "periodMax", "periodUnit", "count"),
    "duration": ("boundsDuration", "boundsRange", "count"),
}
_NEIGHBOURHOOD = 24
_MARK_MATTERS = re.compile(r"\d[.,]\d{3}")
_FUNCTION_WORDS = {
    ".": re.compile(r"\b(?:the|and|of|with|for|is|you|daily|twice|day|takes?)\b", re.IGNORECASE),
    ",": re.compile(r"\b(?:le|la|les|et|des|du|avec|par|jours?|matin|soir|pendant)\b", re.IGNORECASE),
}


def value_of(property_type: str, text: str, decimal_mark: Optional[str] = None) -> Optional[dict]:
    """The value of a phrase, or None unless all of it is understood. `decimal_mark` settles `1,500`."""
    if property_type not in _PARSERS or len(text) > _LONGEST_PHRASE:
        return None
    value = _parsed(property_type, text, decimal_mark)
    return json.loads(value) if value else None


def add_values(record: Record, terminology: Optional[Terminology] = None) -> Record:
    """A copy of the record with `value`, `step` and `code` where they are known. Those it already has are kept."""
    valuer = _Valuer(record)
    valued = dict(record)
    if "entities" in record:
        valued["entities"] = [valuer.entity(entity) for entity in record["entities"]]
        for entity in valued["entities"]:
            if terminology and entity["type"] == "medication" and "code" not in entity:
                entity |= _code(terminology, said(entity))
    if "unlinked" in record:
        valued["unlinked"] = [valuer.valued(prop) for prop in record["unlinked"]]
    return valued


def _code(terminology: Terminology, name: str) -> dict:
    """The concept of the first terminology that has the name, unless it has several. Ids tell terminologies apart."""
    drugs = [drug for drug in terminology.lookup(name) if not set(drug.types) <= {"symptom", "disease"}]
    sources = [drug.id.rpartition(":")[0] for drug in drugs]
    return {"code": {"id": drugs[0].id, "name": drugs[0].name}} if drugs and sources.count(sources[0]) == 1 else {}


@lru_cache(maxsize=1 << 16)
def _parsed(property_type: str, text: str, decimal_mark: Optional[str]) -> Optional[str]:
    """Cached as JSON, so that no two records share a mutable value."""
    if property_type == "frequency" and text in ("ON", "o.n.", "O.N."):  # omni nocte, unlike the word `on`
        text = "every night"
    # `Two fifty milligrams` is 250 mg, but `two fifty milligram tablets` are two tablets.
    short_hundreds = property_type == "dosage" and bool(re.search(r"(?:grams|ty|five)\W*$", text, re.IGNORECASE))
    value = _PARSERS[property_type](plain(text, decimal_mark, short_hundreds))
    return json.dumps(value) if value else None


class _Valuer:
    """Reads each phrase in the light of its record."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.texts = [turn["text"] for turn in turns_of(record)]
        self.starts = {place(mention)[:2] for mention in mentions_of(record)}
        self.ends = {place(mention)[::2] for mention in mentions_of(record)}

    @cached_property
    def decimal_mark(self) -> Optional[str]:
        """A point in a record that is plainly English, a comma in one that is plainly French."""
        counts = {mark: sum(len(words.findall(text)) for text in self.texts) for mark, words in _FUNCTION_WORDS.items()}
        fewer, more = sorted(counts, key=counts.__getitem__)
        return more if counts[more] > 4 * counts[fewer] else None

    def entity(self, entity: Mention) -> Mention:
        if not entity.get("properties"):
            return dict(entity)
        is_combination = bool(re.search(r"[^\W\d]{3} ?[-/+] ?[^\W\d]{3}", entity["text"]))
        properties = [self.valued(prop, is_combination) for prop in entity["properties"]]
        if entity["type"] == "medication":
            number_steps(self.record, properties)
        return {**entity, "properties": properties}

    def valued(self, prop: Mention, of_combination: bool = False) -> Mention:
        if "value" in prop or prop["type"] not in _PARSERS:
            return dict(prop)
        text = said(prop)
        value = self._value(prop["type"], text)
        if value is None or self._is_cut_short(prop, value):
            return dict(prop)
        # For amlodipine-benazepril, 5-10 mg is two strengths.
        if of_combination and "amountMax" in value and value.get("unit", "mg") in ("mg", "ug") and "-" in text:
            return dict(prop)
        return {**prop, "value": value}

    def _value(self, property_type: str, text: str) -> Optional[dict]:
        return value_of(property_type, text, self.decimal_mark if _MARK_MATTERS.search(text) else None)

    def _is_cut_short(self, prop: Mention, value: dict) -> bool:
        """Whether the unlabelled words beside the span change its value, as with `daily` in `twice daily`."""
        keys = _NUMERIC_KEYS.get(prop["type"])
        if not keys or "fragments" in prop:
            return False
        turn, start, end = place(prop)
        text = self.texts[turn]
        wider = []
        for word in reversed(list(WORD.finditer(text, max(0, start - _NEIGHBOURHOOD), start))[-3:]):
            if (turn, word.end()) in self.ends:
                break
            wider.append(text[word.start() : end])
        for word in list(WORD.finditer(text, end, end + _NEIGHBOURHOOD))[:3]:
            if (turn, word.start()) in self.starts:
                break
            wider.append(text[start : word.end()])
        others = (self._value(prop["type"], phrase) for phrase in wider if not re.search(r"\n|[a-z]{3}\. ", phrase))
        return any(other and any(other.get(key) != value.get(key) for key in keys) for other in others)
