import random

from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.augmenters.phrases import InsertPhrases
from clinical_ie.corpora.phrases import parse
from clinical_ie.documents.editing import insert_records
from clinical_ie.documents.record import mentions_of
from clinical_ie.documents.validation import validate
from tests.marked_up import visit
from tests.strategies import records


def test_a_speaker_who_goes_on_keeps_the_turn():
    record = visit("Hello. Take [iron|active].", "How much?", "{5 mg|dosage}")
    phrase = parse("@inactive D>any [drug_name zinc]?P>no.")
    edited = validate(insert_records(record, {(0, 6): phrase, (2, 0): phrase}))
    texts = ["Hello. Any zinc?", "No.", " Take iron.", "How much?", "Any zinc?", "No.", "5 mg"]
    assert [turn["text"] for turn in edited["turns"]] == texts
    assert [(m["text"], m["turn"]) for m in mentions_of(edited)] == [("zinc", 0), ("iron", 2), ("5 mg", 6), ("zinc", 4)]


def test_nothing_comes_between_a_question_or_a_drug_and_what_belongs_to_it():
    random.seed(0)
    record = visit("Hello.", "Hi.", "On [iron|active]? Tell me.", "Yes. I am.", "Dose?", "Well. {5 mg|dosage}")
    turns = [turn["text"] for turn in InsertPhrases(spacing=1)(record)["turns"]]
    assert len("".join(turns)) > 80
    assert turns[-4].endswith("On iron? Tell me.") and turns[-3:] == ["Yes. I am.", "Dose?", "Well. 5 mg"]


@given(records, st.integers(0, 1000))
def test_the_record_stays_valid_and_keeps_its_mentions(record, seed):
    random.seed(seed)
    kept = [mention["text"] for mention in mentions_of(validate(InsertPhrases(spacing=5)(record)))]
    for mention in mentions_of(record):
        kept.remove(mention["text"])
