import copy
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from clinical_ie.formats.fhir import bundle_of
from clinical_ie.normalize.values import add_values
from tests.marked_up import visit
from tests.normalize.cases import CASES
from tests.outputs.examples import VISIT, hostile, written
from tests.training_runs import LABELLED, read_jsonl

VALIDATOR = Path(__file__).parent / "validator"


def resource(*turns, **fields):
    _, entry = bundle_of(visit(*turns, **fields))["entry"]
    return entry["resource"]


def ucum(value, code):
    return {"value": value, "unit": code.strip("{}"), "system": "http://unitsofmeasure.org", "code": code}


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    """Every status, every value of the table of cases, and awkward text."""
    statuses = ["active", "inactive", "allergy", "experienced", "not_experienced", "other", ""]
    records = [
        VISIT,
        *map(add_values, read_jsonl(LABELLED)),
        *map(hostile, ["<script>", " a\0\x0b\r\n  b ", "\0", "😀"]),
        *(visit(f"[It|{status}], [pain|{status}|sym/const/pain]", date="2025-03-04T10:00") for status in statuses),
        visit(*(f"[Drug {n}|active] {{{phrase}|{kind}}}" for n, (kind, phrase, value) in enumerate(CASES) if value)),
    ]
    folder = tmp_path_factory.mktemp("fhir")
    whole = [json.loads(written(folder / "all.fhir.json", each).read_bytes()) for each in ([], records[:9])]
    return whole + read_jsonl(written(folder / "all.fhir.ndjson", records))


def test_smarts_models_read_the_bundles(bundles):
    from fhirclient.models.bundle import Bundle

    for bundle in bundles:
        assert len(Bundle(bundle, strict=True).entry or ()) == len(bundle.get("entry", ()))


@pytest.mark.skipif(
    not (shutil.which("node") and (VALIDATOR / "node_modules").is_dir()),
    reason="needs npm install --prefix tests/outputs/validator",
)
def test_independent_validators_accept_the_bundles_and_refuse_broken_ones(bundles):
    faults = [{"status": "stoped"}, {"dateAsserted": "4/3/25"}, {"dosage": [{"timing": {"repeat": {"period": 1}}}]}]
    broken = [copy.deepcopy(bundle_of(visit("[It|active]"))) for _ in faults]
    for bundle, fault in zip(broken, faults):
        bundle["entry"][1]["resource"] |= fault
    lines = "".join(json.dumps(bundle) + "\n" for bundle in bundles + broken)
    run = subprocess.run(["node", VALIDATOR / "validate.js"], input=lines, capture_output=True, text=True, check=True)
    errors = [json.loads(line) for line in run.stdout.splitlines()]
    assert errors[: len(bundles)] == [[]] * len(bundles)
    assert list(map(bool, errors[len(bundles) :])) == [True] * len(faults)


def test_each_url_is_unique_and_each_reference_resolves(tmp_path):
    anonymous = visit("[It|active]")
    entries = json.loads(written(tmp_path / "a.fhir.json", [VISIT, VISIT, anonymous, anonymous]).read_bytes())["entry"]
    patients = {entry["fullUrl"] for entry in entries if entry["resource"]["resourceType"] == "Patient"}
    assert (len(patients), len({entry["fullUrl"] for entry in entries}), len(entries)) == (3, 19, 19)
    assert {
        entry["resource"]["subject"]["reference"] for entry in entries if "subject" in entry["resource"]
    } == patients


@pytest.mark.parametrize(
    "marked, status",
    [
        ("[it|active]", "active"),
        ("[it|active] {started|start} [it|other]", "active"),
        ("[it|active] {was given|start_stop}", "completed"),
        ("[it|inactive] {finished|start_stop}", "completed"),
        ("[it|inactive]", "not-taken"),
        ("[it|inactive] {stopped|stop}", "stopped"),
        ("[it|active] [it|inactive]", "stopped"),
        ("[it|inactive] [it|active]", "unknown"),
        ("[it|active] {stopped|stop}", "unknown"),
        ("[it|]", "unknown"),
    ],
)
def test_medication_statuses(marked, status):
    statement = resource(marked)
    assert (statement["resourceType"], statement["status"]) == ("MedicationStatement", status)


@pytest.mark.parametrize(
    "statuses, value",
    [(["experienced"], True), (["not_experienced"], False), (["experienced", "not_experienced"], None), ([""], None)],
)
def test_symptom_statuses(statuses, value):
    observation = resource(*(f"[fever|{status}|sym/const/fever]" for status in statuses))
    assert (observation["resourceType"], observation.get("valueBoolean")) == ("Observation", value)
    assert ("dataAbsentReason" in observation) == (value is None)


def test_an_allergy_is_never_a_medication_statement():
    assert resource("[it|allergy] [it|active]")["resourceType"] == "AllergyIntolerance"


@pytest.mark.parametrize(
    "marked", ["[it|other]", "[it|family]", "[it|other|sym/skin/rash]", "[it|active|sym/skin/rash]"]
)
def test_what_is_not_the_patients_has_no_subject(marked):
    assert resource(marked).keys() == {"resourceType", "id", "meta", "code"}


def test_the_visit_and_the_code_are_carried():
    record = visit("[Tylenol|active]", patient="P1", encounter=7, date="2025-03-04")
    record["entities"][0]["code"] = {"id": "DB00316", "name": "Acetaminophen"}
    record["turns"][0] |= {"start_time": 0, "end_time": 2.5}
    patient, statement = (entry["resource"] for entry in bundle_of(record)["entry"])
    assert patient["identifier"] == [{"value": "P1"}]
    assert (statement["context"], statement["dateAsserted"]) == ({"identifier": {"value": "7"}}, "2025-03-04")
    assert statement["note"] == [{"text": "Turn 0, time 0 to 2.5: Tylenol (active)"}]
    assert statement["medicationCodeableConcept"]["coding"] == [
        {"system": "http://www.drugbank.ca", "code": "DB00316", "display": "Acetaminophen"}
    ]


def test_an_ambiguous_date_and_markdown_stay_text():
    statement = resource("[<b>*x*|active]", date="03/04/2025")
    assert "dateAsserted" not in statement
    assert [note["text"] for note in statement["note"]] == ["Date as given: 03/04/2025", r"Turn 0: \<b\>\*x\* (active)"]


def test_a_taper_keeps_each_dose_with_its_duration():
    steps = bundle_of(VISIT)["entry"][-1]["resource"]["dosage"]
    assert [(step["sequence"], step["doseAndRate"], step["timing"]) for step in steps] == [
        (1, [{"doseQuantity": ucum(20, "mg")}], {"repeat": {"boundsDuration": ucum(3, "d")}}),
        (2, [{"doseQuantity": ucum(10, "mg")}], {"repeat": {"boundsDuration": ucum(4, "d")}}),
    ]


def test_a_later_step_of_a_daily_total_is_no_single_dose():
    steps = resource("[It|active] {3 g|dosage} {a day|frequency} for {a week|duration}, then {2 g|dosage}")["dosage"]
    assert [[list(each) for each in step.get("doseAndRate", [])] for step in steps] == [[["rateRatio"]], []]


TWICE = {"frequency": 2, "period": 1, "periodUnit": "d"}
PER_DAY = {"rateRatio": {"numerator": ucum(1, "g"), "denominator": ucum(1, "d")}}


@pytest.mark.parametrize(
    "marked, dose, repeat",
    [
        ("{1 g|dosage} {bd|frequency}", {"doseQuantity": ucum(1, "g")}, TWICE),
        ("{1 g bd|dosage}", {"doseQuantity": ucum(1, "g")}, TWICE),
        ("{1-2 g|dosage}", {"doseRange": {"low": ucum(1, "g"), "high": ucum(2, "g")}}, None),
        ("{500 mg|dosage} {two tablets|dosage}", {"doseQuantity": ucum(2, "{tablet}")}, None),
        ("{5 ml|dosage} of {250mg/5ml|dosage}", {"doseQuantity": ucum(5, "mL")}, None),
        ("{2 mg/h|dosage}", {"rateQuantity": ucum(2, "mg/h")}, None),
        ("{1 g|dosage} {per day|frequency}", PER_DAY, None),
        ("{1 g|dosage} {per day|frequency}, split {bd|frequency}", PER_DAY, TWICE),
        ("{1%|dosage} {bd|frequency} {with meals|frequency}", None, TWICE | {"when": ["C"]}),
        ("{500 mg|dosage} {2-0-1|frequency}", None, TWICE | {"when": ["MORN", "EVE"]}),
        ("{500 mg|dosage}, take {two|dosage}", None, None),
        ("{5 mg|dosage}, {30 tablets|dosage}", None, None),
        ("{3x100mg|dosage}", None, None),
        ("{3 g|dosage} {en trois prises|frequency}", None, None),
        ("{10 mg|dosage} {bd|frequency}. [It|active] {20 mg|dosage}", None, None),
        ("{10 mg|dosage} {prn|condition}. [It|active] {bd|frequency}", None, None),
        ("{for the past 3 years|duration}", None, None),
    ],
)
def test_a_dosage_has_structure_only_where_it_has_one_reading(marked, dose, repeat):
    [dosage] = resource(f"[It|active] {marked}")["dosage"]
    assert dosage["text"]
    assert (dosage.get("doseAndRate", [None]), dosage.get("timing", {}).get("repeat")) == ([dose], repeat)
