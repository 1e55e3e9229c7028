import pytest

from clinical_ie.documents.record import place
from clinical_ie.documents.structured import said
from clinical_ie.documents.summary import summarize
from tests.marked_up import visit
from tests.training_runs import LABELLED, read_jsonl


def texts(item):
    return [prop["text"] for prop in item.properties]


def test_symptoms_merge_by_label_and_medications_by_name():
    record = visit(
        "[Puking|experienced|sym/gi/vomiting], [hiccups|experienced|sym/other/other_symptom]? [Antibiotic|active]?",
        "[Vomiting|experienced|sym/gi/vomiting], [yawning|experienced|sym/other/other_symptom], [antibiotics|active].",
        "[Vitamin D|active], [vitamin C|active].",
    )
    assert [(item.name, len(item.mentions)) for item in summarize(record)] == [
        ("vomiting", 2),
        ("hiccups", 1),
        ("Antibiotic", 2),
        ("yawning", 1),
        ("Vitamin D", 1),
        ("vitamin C", 1),
    ]


def test_medications_with_one_code_merge():
    record = visit("[Tylenol|active] or [acetaminophen|active]")
    for entity in record["entities"]:
        entity["code"] = {"id": "DB00316", "name": "Acetaminophen"}
    assert [item.name for item in summarize(record)] == ["Tylenol"]


@pytest.mark.parametrize(
    "statuses, status, conflicts",
    [
        (["active", "inactive"], "inactive", ["status"]),
        (["inactive", "active"], "active", ["status"]),
        (["allergy", "active"], "allergy", ["status"]),
        (["active", "other"], "active", []),
        (["other", "inactive", "other"], "inactive", []),
        (["", "other"], "other", []),
        ([""], None, []),
        (["experienced", "not_experienced"], "experienced", ["status"]),
        (["not_experienced", "other"], "not_experienced", []),
    ],
)
def test_one_status(statuses, status, conflicts):
    [item] = summarize(visit(*(f"[it|{each}]" for each in statuses)))
    assert (item.status, item.conflicts) == (status, conflicts)


def test_someone_elses_dose_stays_out_and_repeats_count_once():
    [item] = summarize(
        visit(
            "[Metformin|active] {500 mg|dosage} {b.i.d.|frequency}",
            "My mother takes [metformin|other] {1000 mg|dosage}. So [metformin|active] {twice a day|frequency}.",
        )
    )
    assert (texts(item), item.conflicts) == (["500 mg", "b.i.d."], [])


@pytest.mark.parametrize(
    "marked, conflicts",
    [
        ("{500 mg|dosage}, [it|active] {1 g|dosage}", ["dosage"]),
        ("{500 mg|dosage} {two tablets|dosage} {daily|frequency} {at night|frequency}", []),
        ("{daily|frequency} {IV|route}, [it|active] {bd|frequency} {PO|route}", ["frequency", "route"]),
        ("{20 mg|dosage} {5/7|duration} then {10 mg|dosage}. [It|active] {20 mg|dosage}", []),
        ("{20 mg|dosage} {5/7|duration} then {10 mg|dosage}. [It|active] {30 mg|dosage}", ["dosage"]),
        ("was {stopped|stop}", ["status"]),
        ("was {stopped|stop}. [It|active] was {restarted|start}", []),
    ],
)
def test_conflicts(marked, conflicts):
    [item] = summarize(visit(f"[it|active] {marked}"))
    assert item.conflicts == conflicts


def test_every_mention_is_in_one_item():
    for record in read_jsonl(LABELLED):
        mentions = [mention for item in summarize(record) for mention in item.mentions]
        assert sorted(map(place, mentions)) == sorted(map(place, record["entities"]))


def test_a_discontinuous_span_is_its_fragments():
    assert said({"start": 4, "end": 19, "text": "vitamin C and D", "fragments": [[4, 11], [18, 19]]}) == "vitamin D"
