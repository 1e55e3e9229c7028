from allennlp.models import load_archive
from allennlp.predictors import Predictor

from clinical_ie.documents.record import mentions_of
from tests.training_runs import LABELLED, read_jsonl, train_small, write_jsonl


def test_a_fine_tuned_model_starts_with_the_old_knowledge_and_has_the_new_label(rsat_archive, tmp_path):
    entity = {"type": "symptom", "label": "aa/hiccups", "status": "new", "start": 0, "end": 7, "text": "Hiccups"}
    data = write_jsonl(tmp_path / "own.jsonl", [{"text": "Hiccups", "entities": [entity]}])
    part = f"{{ type: 'fine_tuning', archive: '{rsat_archive}' }}"
    settings = f"learning_rate: 0, vocabulary: {part}, trainer+: {{ callbacks: [{part}] }}"
    archive = load_archive(train_small("rsat.jsonnet", tmp_path, settings, data))

    assert "aa/hiccups" in archive.model.vocab.get_token_to_index_vocabulary("symptom.entities.label.labels")
    gold = read_jsonl(LABELLED)[0]
    found = Predictor.from_archive(archive).predict_json(gold)
    assert [(m["text"], m.get("label")) for m in mentions_of(found)] == [
        (m["text"], m.get("label")) for m in mentions_of(gold)
    ]
