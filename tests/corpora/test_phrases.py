import random
import re
from itertools import pairwise

import pytest

from clinical_ie.corpora.paths import read_records
from clinical_ie.corpora.phrases import expand, parse
from clinical_ie.corpora.public_visits import LABELS
from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.documents.record import mentions_of, turns_of
from clinical_ie.documents.validation import validate
from clinical_ie.documents.words import WORD, sentence_ends
from clinical_ie.formats.brat import OWN_PROPERTIES
from tests.training_runs import FIXTURES, read_jsonl


@pytest.fixture(scope="module")
def records():
    random.seed(0)
    return [record for _, record in read_records("phrases:8000")]


def found(record):
    return [(e["text"], e["status"], [prop["text"] for prop in e["properties"]]) for e in record["entities"]]


def test_a_note():
    record = parse("@inactive [stop> stop]  [drug_name a] and &[drug_class b] .¶@active [drug_name c] [dosage 5 mg]")
    assert record["text"] == "Stop a and b.\nC 5 mg"
    assert found(record) == [("a", "inactive", ["Stop"]), ("b", "inactive", ["Stop"]), ("C", "active", ["5 mg"])]


def test_a_conversation():
    record = parse("@experienced @other D>hi.D>[sym/x ache]?P>[drug_name a] [switch<> became] [drug_name b]")
    assert record["turns"] == [{"speaker": "doctor", "text": "Hi. Ache?"}, {"speaker": "patient", "text": "A became b"}]
    assert found(record) == [("Ache", "experienced", []), ("A", "other", ["became"]), ("b", "other", ["became"])]


def test_a_numbered_rule_repeats_its_words():
    random.seed(0)
    drawn = [expand("$month1{ |  }$month1 $month2").split() for _ in range(20)]
    assert all(first == second for first, second, _ in drawn)
    assert any(first != third for first, _, third in drawn)


def test_records_follow_the_guidelines(records):
    labels = {*(LABELS / "symptoms.txt").read_text().split(), "drug_name", "drug_class"}
    statuses = {"symptom": {"experienced", "not_experienced"}, "medication": {"active", "inactive", "allergy"}}
    for record in records:
        document = TokenizedRecord(validate(record), ClinicalTokenizer())
        assert not any(re.search(r"[][{}|$@&>¶]", turn["text"]) for turn in turns_of(record))
        assert all(map(document.aligns, mentions_of(record)))
        for entity in record["entities"]:
            assert entity["label"] in labels and entity["status"] in statuses[entity["type"]] | {"other"}
            assert {prop["type"] for prop in entity["properties"]} <= set(OWN_PROPERTIES[entity["type"]])
            assert entity["status"] != "not_experienced" or not entity["properties"]


def skeletons(record, mentions):
    """The sentences that have a mention, with a gap in place of each."""
    gaps = re.compile("|".join(map(re.escape, sorted(mentions, key=len, reverse=True))) or "^$")
    for turn in turns_of(record):
        text = gaps.sub("_", turn["text"])
        for start, end in pairwise([0, *sentence_ends(text), len(text)]):
            words = WORD.findall(text[start:end].lower().rstrip(".?\r\n"))
            if "_" in words and any(map(str.isalpha, words)):
                yield " ".join(words)


def test_no_sentence_is_one_of_the_hard_cases_with_other_mentions(records):
    cases = set()
    for case in read_jsonl(FIXTURES / "cases.jsonl"):
        mentions = [words for one in case["expect"] for words in (one["text"], *(w for _, w in one.get("has", ())))]
        cases.update(skeletons(case, mentions))
    assert len(cases) > 15
    drawn = {words for record in records for words in skeletons(record, [m["text"] for m in mentions_of(record)])}
    assert sorted(cases & drawn) == []
