"""The summary of each visit as FHIR R4 resources. docs/outputs.md has the mapping of statuses."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, Optional
from urllib.parse import quote

from clinical_ie.documents.record import Mention, Record, turns_of
from clinical_ie.documents.structured import said
from clinical_ie.documents.summary import Item, summarize
from clinical_ie.formats.base import OutputFormat
from clinical_ie.formats.fhir_dosage import SNOMED, dosages
from clinical_ie.formats.rows import as_text, shown

_HL7 = "http://terminology.hl7.org/CodeSystem/"
_CODE_SYSTEMS = {
    r"(DB\d{5})": "http://www.drugbank.ca",
    r"(?:RXNORM|RXCUI):(\d+)": "http://www.nlm.nih.gov/research/umls/rxnorm",
    r"ATC:(\w+)": "http://www.whocc.no/atc",
    r"(?:SNOMED|SNOMEDCT|SCTID):(\d+)": SNOMED,
}
_BUNDLE = {"resourceType": "Bundle", "type": "collection"}
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f]+")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&~]")


@OutputFormat.register("fhir")
class FhirOutput(OutputFormat):
    """One bundle of all records, in which each patient comes once."""

    extensions = (".fhir.json", ".fhir")

    def write(self, records: Iterable[Record], path: Path) -> None:
        patients: set[str] = set()
        with open(path, "w", encoding="utf-8") as file:
            file.write(json.dumps(_BUNDLE)[:-1])
            for number, record in enumerate(records):
                patient, *entries = bundle_of(record, number)["entry"]
                if patient["fullUrl"] not in patients:
                    entries.insert(0, patient)
                for entry in entries:
                    file.write((",\n" if patients else ', "entry": [\n') + json.dumps(entry, ensure_ascii=False))
                    patients.add(patient["fullUrl"])
            file.write("\n]}\n" if patients else "}\n")


@OutputFormat.register("fhir-ndjson")
class FhirLinesOutput(OutputFormat):
    """A bundle for each record, one a line."""

    extensions = (".fhir.ndjson", ".fhir.jsonl")

    def write(self, records: Iterable[Record], path: Path) -> None:
        with open(path, "w", encoding="utf-8") as file:
            for number, record in enumerate(records):
                file.write(json.dumps(bundle_of(record, number), ensure_ascii=False) + "\n")


def bundle_of(record: Record, number: int = 0) -> dict:
    """The patient, then a resource for each item. `number` keeps apart the resources of two equal records."""
    visit = uuid.uuid5(uuid.NAMESPACE_OID, f"{number} {json.dumps(record)}")
    known_as = _pruned(as_text(record.get("patient")))
    patient = uuid.uuid5(uuid.NAMESPACE_OID, f"patient {known_as}") if known_as else visit
    source = {"source": "urn:clinical-ie:record:" + quote(as_text(record.get("id")) or "", safe="")}
    resources: dict[uuid.UUID, dict] = {patient: {"resourceType": "Patient", "identifier": [{"value": known_as}]}}
    for index, item in enumerate(summarize(record)):
        resource = _resource(record, item, {"reference": patient.urn})
        resources[uuid.uuid5(visit, str(index))] = {**resource, "meta": source}
    entries = [{"fullUrl": key.urn, "resource": _pruned({**value, "id": str(key)})} for key, value in resources.items()]
    return {**_BUNDLE, "entry": entries}


def _resource(record: Record, item: Item, patient: dict) -> dict:
    encounter = {"identifier": {"value": as_text(record.get("encounter"))}}
    day, concept = _day(record), _concept(item)
    notes = list(_notes(record, item))
    annotations = [{"text": _MARKDOWN.sub(r"\\\g<0>", note)} for note in notes]
    if item.type == "symptom" and item.status in ("experienced", "not_experienced", None):
        return {
            "resourceType": "Observation",
            "status": "preliminary",
            "code": concept,
            "subject": patient,
            "encounter": encounter,
            "effectiveDateTime": day,
            **_finding(item),
            "component": [{"code": {"text": prop["type"]}, "valueString": shown(prop)} for prop in item.properties],
            "note": annotations,
        }
    if item.type == "medication" and item.status == "allergy":
        return {
            "resourceType": "AllergyIntolerance",
            "clinicalStatus": _coded("allergyintolerance-clinical", "active"),
            "verificationStatus": _coded("allergyintolerance-verification", "unconfirmed"),
            "category": ["medication"],
            "code": concept,
            "patient": patient,
            "encounter": encounter,
            "recordedDate": day,
            "note": annotations,
        }
    if item.type == "medication" and item.status in ("active", "inactive", None):
        return {
            "resourceType": "MedicationStatement",
            "status": _medication_status(item),
            "medicationCodeableConcept": concept,
            "subject": patient,
            "context": encounter,
            "dateAsserted": day,
            "dosage": dosages(item),
            "note": annotations,
        }
    # No subject and no clinical code, so that no search for a patient, a drug or a symptom finds it.
    description = f"Mentioned, not recorded for the patient: {item.type} {item.name}"
    return {"resourceType": "Basic", "code": {"text": ". ".join([description, *notes])}, "created": day}


def _finding(item: Item) -> dict:
    if item.status is None or "status" in item.conflicts:
        return {"dataAbsentReason": _coded("data-absent-reason", "unknown")}
    is_present = item.status == "experienced"
    interpretation = _coded("v3-ObservationInterpretation", "POS" if is_present else "NEG")
    return {"valueBoolean": is_present, "interpretation": [interpretation]}


def _medication_status(item: Item) -> str:
    if item.status == "inactive":
        was_taken = any(mention.get("status") == "active" for mention in item.mentions)
        if item.last_event == "start_stop":
            return "completed"
        return "stopped" if was_taken or item.last_event in ("stop", "switch") else "not-taken"
    if item.status is None or "status" in item.conflicts:
        return "unknown"
    return "completed" if item.last_event == "start_stop" else "active"


def _coded(system: str, code: str) -> dict:
    return {"coding": [{"system": _HL7 + system, "code": code}]}


def _concept(item: Item) -> dict:
    coding: dict[str, Any]
    if item.type == "symptom":
        coding = {"system": "urn:clinical-ie:label", "code": item.label} if item.label else {}
    else:
        coding = {"code": item.code.get("id"), "display": item.code.get("name")}
        for pattern, system in _CODE_SYSTEMS.items():
            if match := re.fullmatch(pattern, item.code.get("id", ""), re.IGNORECASE):
                coding |= {"system": system, "code": match[1]}
    return {"coding": [coding], "text": _pruned(item.name) or "unnamed"}


def _day(record: Record) -> Optional[str]:
    """Only an ISO date: `03/04/2025` has two readings."""
    with suppress(ValueError):
        if match := re.match(r"\d{4}-\d\d-\d\d(?!\d)", as_text(record.get("date")) or ""):
            return date.fromisoformat(match[0]).isoformat()
    return None


def _notes(record: Record, item: Item) -> Iterator[str]:
    if item.conflicts:
        yield "The mentions conflict in " + ", ".join(item.conflicts)
    if record.get("date") not in (None, "", _day(record)):
        yield f"Date as given: {as_text(record['date'])}"
    for mention in item.mentions:
        words = ", ".join([said(mention), *map(shown, mention["properties"])])
        yield f"{_where(record, mention)}: {words} ({mention.get('status') or 'no status'})"


def _where(record: Record, mention: Mention) -> str:
    if "turns" not in record:
        return f"Character {mention['start']}"
    turn = turns_of(record)[mention["turn"]]
    times = " to ".join(filter(None, (as_text(turn.get(key)) for key in ("start_time", "end_time"))))
    return f"Turn {mention['turn']}" + (f", time {times}" if times else "")


def _pruned(value: Any) -> Any:
    """FHIR has no null, no empty string, list or object, and no control characters."""
    if isinstance(value, str):
        return _SPACE_OR_CONTROL.sub(" ", value).strip() or None
    if isinstance(value, dict):
        return {key: kept for key, field in value.items() if (kept := _pruned(field)) is not None} or None
    if isinstance(value, list):
        return [kept for element in value if (kept := _pruned(element)) is not None] or None
    return value
