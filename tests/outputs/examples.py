"""Records for the tests of every output."""

from clinical_ie.formats.outputs import output_format
from tests.marked_up import visit

VISIT = visit(
    "What brings you in today?",
    "A [headache|experienced|sym/neuro/headache], and a [cough|experienced|sym/resp/cough] {at night|frequency}.",
    "How long have you had the [headache|experienced|sym/neuro/headache]?",
    "About {three days|duration}.",
    "Any [fever|not_experienced|sym/const/fever]?",
    "No. My son had a [rash|other|sym/skin/rash], though.",
    "Are you still taking [lisinopril|active]?",
    "Yes, {10 mg|dosage} {once a day|frequency}. And I'm allergic to [penicillin|allergy].",
    "That may cause it, so the [lisinopril|inactive] has to be {stopped|stop}. Take [prednisone|active] "
    "{20 mg|dosage} for {3 days|duration}, then {10 mg|dosage} for {4 days|duration}.",
    id="visit-1",
    patient="P-0042",
    encounter="E-7",
    date="2025-03-04",
)


def hostile(text):
    """A record with this text in every field that an output shows."""
    span = {"turn": 0, "start": 0, "end": len(text), "text": text}
    name = text if text.isprintable() else "name"
    properties = [{"type": kind, **span} for kind in ("dosage", name)] + [{"type": "event", "label": name, **span}]
    kinds = [("medication", "active"), ("symptom", "experienced"), (name, name)]
    return {
        **dict.fromkeys(("id", "patient", "encounter", "date"), text),
        "turns": [dict.fromkeys(("speaker", "text", "start_time", "end_time"), text)],
        "entities": [
            {"type": kind, "label": name, "status": status, "code": {"id": text, "name": text}, **span}
            | {"properties": properties}
            for kind, status in kinds
        ],
    }


def written(path, records):
    output_format(path).write(iter(records), path)
    return path
