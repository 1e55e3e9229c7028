import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinical_ie.normalize.dose import UNITS
from clinical_ie.normalize.values import add_values, value_of
from clinical_ie.terminology.matcher import Terminology
from clinical_ie.terminology.sources import Concept
from tests.marked_up import visit
from tests.normalize.cases import CASES, expanded
from tests.training_runs import LABELLED, read_jsonl


def values(record):
    return [prop.get("value") for entity in record["entities"] for prop in entity["properties"]]


@pytest.mark.parametrize("kind, phrase, short", CASES)
def test_table(kind, phrase, short):
    assert value_of(kind, phrase) == expanded(kind, short)
    if phrase not in ("on", "ON"):
        assert value_of(kind, f" {phrase.upper().replace(' ', chr(0xA0))} ") == expanded(kind, short)


def test_units_are_ucum():
    from ucumvert import get_ucum_parser

    parser = get_ucum_parser()
    units = {(value_of(kind, phrase) or {}).get("unit", "1") for kind, phrase, _ in CASES} | set(UNITS.wordings)
    assert all(parser.parse(unit) for unit in units)


ONES = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def spoken(n):
    for size, word in ((1000, "thousand"), (100, "hundred")):
        if n >= size:
            return f"{spoken(n // size)} {word}" + (
                f"{' and' * (n % size < 100)} {spoken(n % size)}" if n % size else ""
            )
    return ONES[n - 1] if n < 20 else TENS[n // 10 - 2] + (f"-{ONES[n % 10 - 1]}" if n % 10 else "")


def test_spoken_numbers():
    for n in [*range(1, 1200), *range(1200, 100_000, 997)]:
        assert value_of("dosage", f"{spoken(n)} milligrams") == {"amount": n, "unit": "mg"}


@settings(max_examples=500)
@given(st.lists(st.sampled_from(sorted({word for _, phrase, _ in CASES for word in phrase.split()})), max_size=5))
def test_any_phrase_gives_a_plain_value_or_none(words):
    for kind in ("dosage", "frequency", "duration", "route", "condition"):
        value = value_of(kind, " ".join(words))
        assert value is None or (value and "null" not in json.dumps(value, allow_nan=False))


@given(st.text())
def test_any_text_is_safe(text):
    assert value_of("dosage", f"{text} ? mg") is None


def test_the_language_of_the_record_settles_a_comma():
    assert values(visit("Take the [metformin|active] {1,500 mg|dosage}")) == [{"amount": 1500, "unit": "mg"}]
    assert values(visit("[Carvédilol|active] {3,125 mg|dosage} le matin")) == [{"amount": 3.125, "unit": "mg"}]
    assert values(visit("[Metformin|active] {1,500 mg|dosage}")) == [None]


@pytest.mark.parametrize(
    "marked",
    [
        "twice {daily|frequency}",
        "three times {a day|frequency}",
        "{10 mg|dosage}/kg",
        "{one tablet|dosage} and a half",
        "5-{10 mg|dosage}",
        "twenty {five milligrams|dosage}",
        "point {five mg|dosage}",
        "{twenty|dosage} five milligrams",
        "two and {a half tablets|dosage}",
    ],
)
def test_a_span_that_is_cut_short_gets_no_value(marked):
    assert values(visit(f"[Morphine|active] {marked}")) == [None]


def test_neighbouring_spans_keep_their_values():
    assert all(values(visit("[Morphine|active] {one|dosage} {fifty milligrams|dosage} {per day|frequency}")))


def test_two_strengths_of_a_combination_are_no_range():
    assert values(visit("[amlodipine-benazepril|active] {5-10 mg|dosage}")) == [None]


@pytest.mark.parametrize(
    "marked, steps",
    [
        ("{20 mg|dosage} for {3 days|duration}, then {10 mg|dosage} for {4 days|duration}", [0, 0, 1, 1]),
        ("{3 days|duration} of {20 mg|dosage}, {4 days|duration} of {10 mg|dosage}", [0, 0, 1, 1]),
        ("{40 mg|dosage} {x3d|duration}, {20 mg|dosage} {x3d|duration}, then {5 mg|dosage}", [0, 0, 1, 1, 2]),
        ("{1-0-1|frequency} {3 jours|duration} puis {1-0-0|frequency}", [0, 0, 1]),
        ("{40 mg|dosage}, then {20 mg|dosage}, {three days|duration} each", [0, 1, None]),
        ("{40 mg|dosage} for {3 days|duration} or {20 mg|dosage} for {5 days|duration}", [None] * 4),
        ("{20 mg|dosage} for {3 days|duration}, yes, {twenty mg|dosage} for {3 days|duration}", [None] * 4),
        ("{500 mg|dosage}, {two tablets|dosage} for {3 days|duration}", [None] * 3),
    ],
)
def test_steps_of_a_taper(marked, steps):
    [entity] = visit(f"[Prednisone|active] {marked}")["entities"]
    assert [prop.get("step") for prop in entity["properties"]] == steps


def test_a_code_needs_one_concept_in_the_first_terminology_that_has_the_name():
    drug = ("medication",)
    terminology = Terminology(
        [
            Concept("A:1", "Acetaminophen", drug, ("Tylenol", "APAP")),
            Concept("A:2", "Insulin lispro", drug, ("insulin",)),
            Concept("A:3", "Insulin glargine", drug, ("insulin",)),
            Concept("B:1", "Paracétamol", drug, ("Tylenol",)),
            Concept("S:1", "Fever", ("symptom",)),
        ]
    )
    record = add_values(visit("[TYLENOL|active] [insulin|active] [Tylenol PM|active] [fever|active]"), terminology)
    assert [entity.get("code") for entity in record["entities"]] == [{"id": "A:1", "name": "Acetaminophen"}] + [
        None
    ] * 3


def test_records_are_copied_and_keep_their_own_values():
    for record in read_jsonl(LABELLED):
        before = copy.deepcopy(record)
        assert add_values(add_values(record)) == add_values(record)
        assert record == before
    record = visit("[Aspirin|active] {81 mg|dosage}")
    values(record)[0]["amount"] = 75
    assert values(add_values(record))[0]["amount"] == 75
    assert value_of("dosage", "81 mg")["amount"] == 81
