import logging

import pytest
from hypothesis import given

from clinical_ie.dataset_readers.rsat import TAGS, RsatReader
from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.documents.record import InputError, mentions_of, place
from clinical_ie.features.hashed import HashedIndexer
from tests.strategies import records
from tests.training_runs import LABELLED, read_jsonl, write_jsonl

SECRET = "Zanzibar"


@pytest.fixture
def reader():
    layers = {"medication": {"entities": ["status"], "properties": ["type+label"]}}
    return RsatReader(layers, token_indexers={"words": HashedIndexer()})


def drug(start, end, text, **fields):
    return {"type": "medication", "start": start, "end": end, "text": text, **fields}


def test_targets(reader):
    instance = reader.text_to_instance(read_jsonl(LABELLED)[2])
    assert [token.text for token in instance["tokens"]] == [
        "[note]",
        "Stopped",
        "the",
        "antibiotics",
        "after",
        "5",
        "days",
        ".",
        "[end]",
    ]
    tags = "O B-properties O B-entities O B-properties I-properties O O"
    assert [TAGS[tag] for tag in instance["medication.tags"].tensor] == tags.split()
    assert instance["medication.links"].tensor.tolist() == [[0, 0], [1, 0]]
    assert instance["medication.properties.type+label.labels"].names == ["event\tstop", "duration"]


@given(records)
def test_a_span_is_exactly_the_tokens_that_its_mention_touches(record):
    document = TokenizedRecord(record, ClinicalTokenizer())
    words = [index for index, token in enumerate(document.tokens) if token.idx is not None]
    located = {index: place(document.mention(index, index)) for index in words}
    for turn, start, end in map(place, mentions_of(record)):
        touched = [index for index, (t, s, e) in located.items() if t == turn and s < end and start < e]
        if touched:
            assert document.span_of({"turn": turn, "start": start, "end": end}) == (touched[0], touched[-1])


def test_labels_inside_a_word_are_kept_and_those_that_do_not_align_are_reported(reader, tmp_path, caplog):
    dose = {"type": "dosage", "start": 7, "end": 14, "text": "10units"}
    entities = [drug(0, 7, "insulin", properties=[dose]), drug(15, 22, "aspirin")]
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "insulin10units aspirindaily", "entities": entities}])
    with caplog.at_level(logging.WARNING):
        (instance,) = reader.read(path)
    assert instance["medication.entities"].tensor.tolist() == [[1, 1], [4, 4]]
    assert instance["medication.properties"].tensor.tolist() == [[2, 3]]
    assert "1 labels do not align" in caplog.text


@pytest.mark.parametrize(
    "record, cause",
    [
        ([SECRET], "must be an object"),
        ({"id": "a", "txt": SECRET}, "either `turns`"),
        ({"id": "a", "turns": [SECRET]}, "turns[0] must be an object"),
        ({"id": "a", "turns": [{"speaker": SECRET}]}, "turns[0].text is missing"),
        ({"id": "a", "text": SECRET, "entities": [drug(0, 3, SECRET)]}, "entities[0].text is not what stands at 0-3"),
        ({"id": "a", "text": SECRET, "entities": [drug(0, 30, SECRET)]}, "offsets 0-30"),
        ({"id": "a", "turns": [{"text": SECRET}], "entities": [drug(0, 8, SECRET, turn=1)]}, "turn is 1"),
    ],
)
def test_a_malformed_record_is_named_but_not_quoted(reader, tmp_path, record, cause):
    path = write_jsonl(tmp_path / "bad.jsonl", [{"text": "fine", "entities": []}, record])
    with pytest.raises(InputError) as error:
        list(reader.read(path))
    assert "bad.jsonl, line 2" in str(error.value) and cause in str(error.value) and SECRET not in str(error.value)
