import json
import subprocess
import sys

import pytest
from allennlp.commands import main
from allennlp.predictors import Predictor
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.record import InputError, mentions_of, without_labels
from clinical_ie.documents.validation import validate
from tests.strategies import unlabelled_records
from tests.training_runs import LABELLED, ROOT, read_jsonl, small_config, train_small, write_jsonl


@pytest.fixture(scope="module")
def predictor(rsat_archive):
    return Predictor.from_path(rsat_archive, import_plugins=False)


@pytest.fixture
def allennlp(monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["allennlp", *map(str, arguments)])
        monkeypatch.setattr("allennlp.commands.import_plugins", lambda: None)
        main()

    return run


def labels(record):
    for mention in mentions_of(record):
        mention.pop("confidence", None)
    return record["entities"], record.get("unlinked", [])


def test_predict_reproduces_what_it_learned_and_keeps_other_fields(allennlp, rsat_archive, tmp_path):
    gold = read_jsonl(LABELLED)
    inputs = write_jsonl(tmp_path / "in.jsonl", [without_labels(record) | {"ward": "4B"} for record in gold])
    inputs.write_bytes(b"\xef\xbb\xbf" + inputs.read_bytes().replace(b"\n", b"\r\n\r\n"))
    allennlp("predict", rsat_archive, inputs, "--silent", "--output-file", tmp_path / "out.jsonl")
    predicted = read_jsonl(tmp_path / "out.jsonl")
    assert all(0 <= mention["confidence"] <= 1 for record in predicted for mention in mentions_of(record))
    assert [labels(record) for record in predicted] == [labels(record) for record in gold]
    assert {record["ward"] for record in predicted} == {"4B"}


def test_evaluate_counts_a_label_that_fits_no_tokens_against_recall(allennlp, rsat_archive, tmp_path):
    record = read_jsonl(LABELLED)[2]
    record["entities"].append({"type": "medication", "start": 1, "end": 4, "text": "top"})
    data = write_jsonl(tmp_path / "in.jsonl", [record])
    allennlp("evaluate", rsat_archive, data, "--output-file", tmp_path / "metrics.json")
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["rx_spans_precision"], metrics["rx_spans_recall"]) == (1, 0.5)


def test_batch_sizes_1_and_32_give_the_same_mentions_and_links(predictor):
    records = read_jsonl(resolve("starter:conversations.dev"))[:12] + read_jsonl(resolve("starter:notes.dev"))[:20]
    together = [labels(record) for record in predictor.predict_batch_json(records)]
    assert together == [labels(predictor.predict_json(record)) for record in records]
    assert sum(len(entity["properties"]) for entities, _ in together for entity in entities) > 20


@given(st.lists(unlabelled_records, min_size=1, max_size=3))
def test_offsets_slice_any_input(predictor, records):
    for record, predicted in zip(records, predictor.predict_batch_json(records)):
        assert without_labels(validate(predicted)) == record | {"format_version": 1}


@pytest.mark.parametrize("record", [{"text": ""}, {"text": " \n"}, {"turns": []}, {"turns": [{"text": ""}]}])
def test_empty_texts_give_empty_results(predictor, record):
    assert predictor.predict_json(record)["entities"] == []


def test_a_malformed_input_is_named_by_its_id(predictor):
    with pytest.raises(InputError, match="'visit-9'.*text is missing"):
        predictor.load_line('{"id": "visit-9", "turns": [{"speaker": "doctor"}]}')


def test_relation_only_mode_links_the_given_mentions(rsat_archive, caplog):
    linker = Predictor.from_path(rsat_archive, import_plugins=False, overrides={"model.relation_only": True})
    gold, given_only = read_jsonl(LABELLED)[0], read_jsonl(LABELLED)[0]
    given_only["unlinked"] = [p | {"of": e["type"]} for e in given_only["entities"] for p in e.pop("properties")]
    for record in (gold, given_only):
        record["entities"].append(
            {
                "type": "greeting",
                "turn": 10,
                "start": 60,
                "end": 62,
                "text": record["turns"][10]["text"][60:62],
                "properties": [],
            }
        )
    assert [labels(record) for record in linker.predict_batch_json([given_only] * 2)] == [labels(gold)] * 2
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_the_curriculum_moves_from_gold_to_predicted_spans(predictor):
    assert predictor._model.gold_probability() == pytest.approx(1 - 0.3 * int(predictor._model.steps_taken) / 2000)
    assert int(predictor._model.steps_taken) > 0


def test_a_training_record_without_labels_is_refused(tmp_path):
    data = write_jsonl(tmp_path / "data.jsonl", [*read_jsonl(LABELLED), {"id": "raw", "text": "Cough."}])
    with pytest.raises(InputError, match="line 5: record 'raw': `entities` is missing"):
        train_small("rsat_sx.jsonnet", tmp_path, data=data)


def test_a_users_own_types_without_labels_or_status(tmp_path):
    site = {"type": "side", "start": 0, "end": 4, "text": "Left"}
    record = {
        "text": "Left knee X-ray",
        "entities": [{"type": "test", "start": 10, "end": 15, "text": "X-ray", "properties": [site]}],
    }
    settings = "entity_types: ['test'], augmenters: [], dropout: 0, data_loader+: { batches_per_epoch: 25 }"
    archive = train_small("rsat.jsonnet", tmp_path, settings, write_jsonl(tmp_path / "data.jsonl", [record]))
    assert labels(Predictor.from_path(archive, import_plugins=False).predict_json(record)) == labels(record)


def test_another_project_trains_the_model_with_a_component_of_its_own(tmp_path):
    (tmp_path / ".allennlp_plugins").write_text("clinical_ie\nmy_parts\n")
    (tmp_path / "my_parts.py").write_text((ROOT / "fixtures" / "my_parts.py").read_text())
    config = small_config("rsat_rx.jsonnet", tmp_path, "layer+: { span_extractor: { type: 'last_word' } }")
    subprocess.run([sys.executable, "-m", "allennlp", "train", config, "-s", "run"], cwd=tmp_path, check=True)
    assert "last_word" in (tmp_path / "run" / "config.json").read_text()
    assert (tmp_path / "run" / "model.tar.gz").exists()
