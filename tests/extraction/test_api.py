import pytest
import spacy

from clinical_ie.documents.record import InputError
from clinical_ie.extraction.extractor import load
from clinical_ie.extraction.merging import confident, merged
from tests.training_runs import LABELLED, read_jsonl

TURNS = [(turn["speaker"], turn["text"]) for turn in read_jsonl(LABELLED)[0]["turns"]]
TRANSCRIPT = "".join(f"  {speaker.title()}:  {text}\r\n" for speaker, text in TURNS)
MENTIONS = ["headache", "cough", "headache", "fever", "lisinopril", "ibuprofen"]


@pytest.fixture(scope="module")
def extractor(rsat_archive):
    return load(rsat_archive)


def test_a_string_turns_and_a_record_give_the_same(extractor):
    result = extractor(TRANSCRIPT)
    assert [entity["text"] for entity in result["entities"]] == MENTIONS
    assert result == extractor(TURNS) == extractor({"turns": result["turns"]})


@pytest.mark.parametrize("document", [None, ["a", "b"], {"note": "a"}, [("doctor", 1)], b"bytes"])
def test_other_things_are_refused(extractor, document):
    with pytest.raises(InputError):
        extractor(document)


def test_a_dataframe_gives_a_dataframe(extractor):
    pandas = pytest.importorskip("pandas")
    visits = pandas.DataFrame({"body": [TRANSCRIPT, None], "mrn": [7, None]}, index=["a", "b"])
    rows = extractor.table(visits, text="body", patient="mrn")
    assert list(rows["text"]) == MENTIONS and set(rows["id"]) == {"a"} and set(map(str, rows["patient"])) == {"7"}
    turns = pandas.DataFrame(TURNS, columns=["speaker", "text"])
    assert list(extractor.table(turns)["text"]) == MENTIONS
    assert len(extractor.table(turns, summary=True)) == len(set(MENTIONS))
    assert list(extractor.table(turns[:0]).columns) == list(rows.columns)


def test_the_spacy_component_counts_offsets_in_the_doc(rsat_archive):
    nlp = spacy.blank("en")
    nlp.add_pipe("clinical_ie", config={"models": [str(rsat_archive)]})
    doc, empty = nlp.pipe([TRANSCRIPT, ""])
    assert [span.text for span in doc.spans["clinical_ie"]] == MENTIONS and not empty._.clinical_ie
    dose = doc._.clinical_ie[4]["properties"][0]
    assert doc.text[dose["start"] : dose["end"]] == "10 mg" and doc.spans["clinical_ie"][4].label_ == "medication"
    assert nlp(TRANSCRIPT)._.clinical_ie[4]["start"] == TRANSCRIPT.index("lisinopril")


def test_a_model_merged_with_itself_is_unchanged(extractor, rsat_archive):
    assert load(rsat_archive, rsat_archive.parent)(TURNS)["entities"] == extractor(TURNS)["entities"]


def mention(type, start, confidence, *properties):
    return {"type": type, "start": start, "end": start + 2, "confidence": confidence, "properties": list(properties)}


def test_merging_keeps_the_more_confident_and_never_puts_a_dose_on_two_drugs():
    first = [mention("drug", 0, 0.9, mention("dose", 9, 0.6)), mention("drug", 4, 0.5), mention("sign", 4, 0.1)]
    second = [mention("drug", 1, 0.8), mention("drug", 5, 0.7, mention("dose", 9, 0.7))]
    result = merged([{"entities": first}, {"entities": second}])
    assert result["entities"] == [mention("drug", 0, 0.9), first[2], second[1]]


def test_the_minimum_confidence_applies_to_entities_and_properties(rsat_archive):
    entities = [mention("drug", 0, 0.9, mention("dose", 9, 0.4)), mention("drug", 4, 0.4, mention("dose", 6, 0.9))]
    assert confident({"entities": entities}, 0.5)["entities"] == [mention("drug", 0, 0.9)]
    everything = load(rsat_archive)(TURNS)["entities"]
    lowest = min(entity["confidence"] for entity in everything)
    assert len(load(rsat_archive, min_confidence=(lowest + 1) / 2)(TURNS)["entities"]) < len(everything)
    with pytest.raises(InputError, match="from 0 to 1"):
        load(rsat_archive, min_confidence=80)
