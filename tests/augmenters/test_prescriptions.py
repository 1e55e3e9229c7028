"""Augmented prescriptions keep true labels."""

import copy
import random

from clinical_ie.augmenters.prescriptions import DotAbbreviations, PairDrugs
from clinical_ie.corpora.paths import read_records
from clinical_ie.documents.validation import validate
from tests.rnng.notes import note


def test_a_paired_drug_shares_all_but_its_dose():
    found = PairDrugs("et", probability=1)(note("{Fer|A} {5 mg|dosage|A}; {oral|route|A}"))
    assert found == note("{Fer|A} et {Fer|B}; {oral|route|AB}")


def test_a_drug_whose_dose_cannot_be_taken_out_stays_alone():
    for marked in ("{5 mg|dosage|A} of {iron|A} {PO|route|A}", "{Iron|A}/{zinc|B} {5 mg|dosage|AB} {PO|route|AB}"):
        assert PairDrugs(probability=1)(note(marked)) == note(marked)


def test_abbreviations_get_their_stops():
    found = DotAbbreviations(1)(note("{Iron|A} {PO|route|A} {bid|frequency|A}."))
    assert found == note("{Iron|A} {p.o.|route|A} {bid|frequency|A}.")


def test_records_stay_valid_and_their_originals_unchanged():
    random.seed(0)
    pair, dot = PairDrugs(probability=1), DotAbbreviations(1)
    for _, record in read_records(["starter:notes.dev", "starter:conversations.dev"]):
        original = copy.deepcopy(record)
        validate(dot(pair(record)))
        assert record == original
