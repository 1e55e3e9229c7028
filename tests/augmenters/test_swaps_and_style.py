import copy
import random

from hypothesis import given

from clinical_ie.augmenters.style import ChangeCase, HideSpeakers, RawTranscript
from clinical_ie.augmenters.swaps import SwapLabels, SwapMentions, SwapTerms
from clinical_ie.documents.record import mentions_of
from clinical_ie.documents.validation import validate
from tests.marked_up import visit
from tests.strategies import records


def drug(start, end, text, **fields):
    return {"type": "medication", "start": start, "end": end, "text": text, **fields}


@given(records)
def test_augmented_records_stay_valid_and_keep_their_labels(record):
    random.seed(0)
    before = copy.deepcopy(record)
    for augmenter in (
        SwapMentions(["medication", "dosage"], 1),
        SwapLabels("symptom", 1, 1),
        ChangeCase(1),
        RawTranscript(1),
        HideSpeakers(1),
    ):
        changed = validate(augmenter(record))
        assert [m["type"] for m in mentions_of(changed)] == [m["type"] for m in mentions_of(record)]
        assert record == before


def test_swapped_drugs_take_the_words_of_earlier_ones():
    random.seed(0)
    swap = SwapMentions(["medication"], 1)
    swap({"text": "warfarin", "entities": [drug(0, 8, "warfarin")]})
    texts = {swap({"text": "On iron now", "entities": [drug(3, 7, "iron")]})["text"] for _ in range(20)}
    assert texts == {"On iron now", "On warfarin now"}


def test_swapped_words_bring_their_label_unless_they_have_several():
    def note(text, label):
        return {"text": text, "entities": [drug(0, len(text), text, label=label)]}

    random.seed(0)
    swap = SwapLabels("medication", 1, 1)
    for record in (note("statin", "class"), note("iron", "class"), note("iron", "name")):
        swap(record)
    entities = [swap(note("aspirin", "name"))["entities"][0] for _ in range(30)]
    assert {(entity["text"], entity["label"]) for entity in entities} == {("statin", "class"), ("aspirin", "name")}


def test_drug_names_come_from_a_terminology(tmp_path):
    (tmp_path / "terms.csv").write_text("name\nExamplomab\n")
    record = {"text": "on iron", "entities": [drug(3, 7, "iron", label="drug_name")]}
    assert SwapTerms([str(tmp_path / "terms.csv")], probability=1)(record)["text"] == "on examplomab"


def test_a_raw_transcript_keeps_the_marks_inside_mentions():
    random.seed(0)
    record = visit("No, don't take [Vit. D|inactive] {0.5 mg|dosage}.")
    texts = {RawTranscript(1)(record)["turns"][0]["text"] for _ in range(20)}
    assert {"no do n't take vit. d 0.5 mg", "no, do n't take vit. d 0.5 mg."} <= texts
