"""The shipped configs, trained small, from the archive to records."""

import json
import shutil
import tarfile

import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Batch, DatasetReader, Vocabulary
from allennlp.models import Model, load_archive
from allennlp.predictors import Predictor

from clinical_ie.dataset_readers.trees_field import observations_in
from clinical_ie.documents.record import without_labels
from clinical_ie.documents.rules import Rules
from clinical_ie.documents.validation import validate
from clinical_ie.metrics.tasks import tasks_for
from tests.command_line import run
from tests.rnng.notes import note
from tests.safety.shipped import killed_at_checkpoint, marked_records, traces_in_folder, train
from tests.training_runs import LABELLED, read_jsonl, small_config, train_small, write_jsonl

BY_HEART = "epochs: 30, augmenters: [], dropout: 0, word_dropout: 0, unlabelled_share: 1, batch_tokens: 300, "
BY_HEART += "trainer+: { checkpointer: null }"
TASKS = tasks_for(["medication"])
RECORDS = read_jsonl(LABELLED)[1:]


def predictor_of(archive, **overrides):
    return Predictor.from_archive(load_archive(archive, overrides=overrides))


def train_by_heart(config, folder):
    return train_small(config, folder, BY_HEART, write_jsonl(folder / "notes.jsonl", RECORDS))


def untrained(config, folder, settings="", data=LABELLED):
    """A model, and the instances of its training reader."""
    params = Params.from_file(small_config(config, folder, settings, data))
    instances = list(DatasetReader.from_params(params["dataset_reader"]).read(data))
    return Model.from_params(params["model"], vocab=Vocabulary.from_instances(instances)), instances


def tensors(model, instances):
    batch = Batch(instances)
    batch.index_instances(model.vocab)
    return batch.as_tensor_dict()


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return train_by_heart("rnng.jsonnet", tmp_path_factory.mktemp("rnng"))


@pytest.mark.parametrize("config", ["rnng", "seq_rnng", "seq_bilstm", "rnng_relations_only"])
def test_each_model_learns_its_training_notes(config, archive, tmp_path):
    predictor = predictor_of(archive if config == "rnng" else train_by_heart(f"{config}.jsonnet", tmp_path))
    empty = [{"text": " ", "entities": []}, {"turns": [], "entities": []}]
    for gold, found in zip(RECORDS + empty, predictor.predict_batch_json(RECORDS + empty)):
        assert {name: task(validate(found)) for name, task in TASKS.items()} == {n: t(gold) for n, t in TASKS.items()}
    assert predictor.predict_json(empty[0])["entities"] == []


def test_a_result_does_not_depend_on_the_batch(archive):
    predictor = predictor_of(archive)
    records = [without_labels(record) for record in read_jsonl(LABELLED)] + [{"text": "omeprazole 20 mg PO. " * 20}]
    for record, in_batch in zip(records, predictor.predict_batch_json(records)):
        assert all(task(predictor.predict_json(record)) == task(in_batch) for task in TASKS.values())


def test_relation_only_keeps_the_given_mentions_and_finds_their_links(archive):
    record = RECORDS[1]
    (drug,) = record["entities"]
    unlinked = [{**prop, "of": "medication"} for prop in drug["properties"]]
    given = {**record, "entities": [{**drug, "label": "mine", "properties": []}], "unlinked": unlinked}
    found = predictor_of(archive, **{"model.relation_only": True}).predict_json(given)
    assert found["entities"][0]["label"] == "mine"
    assert TASKS["rx_relations"](found) == TASKS["rx_relations"](record)


def test_the_commands_run_on_the_archive(archive, tmp_path):
    data = write_jsonl(tmp_path / "notes.jsonl", RECORDS)
    scores = json.loads(run("evaluate-prescriptions", archive, data, "--json").out)
    rows = ["entities/dosage", "events", "relations/prescription", "given_mentions/relations/drug_and_attributes"]
    assert [scores[row]["f1"] for row in rows] == [1, 1, 1, 1]
    found = json.loads(run("extract", data, "--model", archive).out.splitlines()[0])
    assert TASKS["rx_relations"](found) == TASKS["rx_relations"](RECORDS[0])


def test_the_archive_holds_the_rules_and_no_word_of_the_text(archive):
    with tarfile.open(archive) as members:
        assert "PRESCRIPTION" in json.load(members.extractfile("resources/rules.json"))["nodes"]
        for member in filter(tarfile.TarInfo.isfile, members):
            content = members.extractfile(member).read().lower()
            assert not any(word in content for word in (b"omeprazole", b"daughter", b"antibiotics"))


def test_edited_rules_bind_the_model_and_travel_with_it(archive, tmp_path):
    rules = Rules.load(archive.parent / "resources" / "rules.json")
    for children in rules.limits.values():
        children.pop("dosage", None)
    rules.save(tmp_path / "mine.json")
    data = write_jsonl(tmp_path / "notes.jsonl", RECORDS)
    edited = train_small("rnng.jsonnet", tmp_path, f"{BY_HEART}, rules_file: '{tmp_path}/mine.json'", data)
    (tmp_path / "mine.json").unlink()
    found = predictor_of(edited).predict_json(RECORDS[0])
    assert found["entities"] and "dosage" not in {label for _, label in TASKS["rx_entities"](found)}


def test_rules_that_lack_a_label_of_the_data_are_refused(tmp_path):
    Rules.induce([]).save(tmp_path / "mine.json")
    with pytest.raises(ConfigurationError, match="dosage"):
        untrained("rnng.jsonnet", tmp_path, f"rules_file: '{tmp_path}/mine.json'")


@pytest.mark.parametrize(
    ("config", "settings"),
    [
        ("rnng_fr.jsonnet", "use_buffer: false, composition: 'sum'"),
        ("rnng_paper.jsonnet", "use_rules: false"),
        ("seq_rnng.jsonnet", "joint: false, folds: 3"),
    ],
)
def test_every_weight_of_a_variant_gets_a_gradient(config, settings, tmp_path):
    model, instances = untrained(config, tmp_path, settings)
    model(**tensors(model, instances))["loss"].backward()
    gradients = [weight.grad for weight in model.parameters() if weight.requires_grad]
    assert all(gradient.isfinite().all() and gradient.any() for gradient in gradients)


def test_the_relations_only_parser_sees_no_entity(tmp_path):
    model, _ = untrained("rnng_relations_only.jsonnet", tmp_path)
    assert all(parent.isupper() and child.isupper() for parent, _, child, _ in observations_in(model.vocab))


def test_mixed_precision_gradients_are_close_to_exact_ones(tmp_path):
    model, instances = untrained("rnng.jsonnet", tmp_path, "dropout: 0, parser_layers: 2")
    batch, weights = tensors(model, instances), list(model.parser.parameters())
    encoded = model.text_encoder.eval()(batch["tokens"], batch["layout"])
    mixed, exact = (model.parser.train(mode).loss(encoded, batch["trees"]) for mode in (True, False))
    for found, expected in zip(torch.autograd.grad(mixed, weights), torch.autograd.grad(exact, weights)):
        assert (found - expected).norm() < 0.1 * expected.norm()


def test_no_record_is_tagged_by_a_tagger_that_learns_from_it(tmp_path):
    model, instances = untrained("seq_rnng.jsonnet", tmp_path, "folds: 3, augmenters: []")
    seen = []
    model.text_encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]["tags"]["tags"]))
    for instance in instances:
        fold, batch = model.fold_of(instance["documents"].metadata), tensors(model, [instance])
        model.zero_grad(set_to_none=True)
        model(**batch)["loss"].backward()
        learning = [any(weight.grad is not None for weight in tagger.parameters()) for tagger in model.taggers]
        assert learning == [other != fold for other in range(3)]
        # Neither the gold tags nor the other taggers reach the parser's features.
        for number, tagger in enumerate(model.taggers):
            tagger.entities.tagger.projection.bias.data[1] = -100 if number == fold else 100
        model(**{**batch, "nodes": [[]]})
        model(**batch)
        assert seen[-1].equal(seen[-2]) and not (seen[-1] == model.taggers[0].entities.shared_ids[1]).any()


@pytest.mark.parametrize(("share", "fewest", "most"), [(0, 4, 4), (0.25, 35, 75), (1, 202, 202)])
def test_undersampling_keeps_each_labelled_sentence_and_the_one_before(share, fewest, most, tmp_path):
    data = write_jsonl(tmp_path / "long.jsonl", [note("So. " * 100 + "{Iron|A}. " + "So. " * 100 + "{Zinc|B}.")])
    _, instances = untrained("rnng.jsonnet", tmp_path, f"unlabelled_share: {share}, augmenters: []", data)
    assert fewest <= sum(len(instance["trees"].metadata) for instance in instances) <= most
    drugs = [instance["tokens"][node.start].text for instance in instances for node in instance["nodes"].metadata]
    assert drugs == ["Iron", "Zinc"] and max(len(instance["tokens"]) for instance in instances) <= 66


def test_a_grammar_of_ones_own(tmp_path):
    trees = ["[S [NP the cat ] [VP saw [NP a dog ] ] ]", "[S [NP dogs ] [VP bark ] ]"]
    (tmp_path / "trees.txt").write_text("\n".join([*trees, "[IN:UNSUPPORTED dogs bark ]"]))
    settings = "epochs: 25, dropout: 0, inputs: { words: inputs.hashed(16, 0) }, trainer+: { checkpointer: null }"
    trained = train_small("rnng_top.jsonnet", tmp_path, settings, tmp_path / "trees.txt")
    assert json.loads((trained.parent / "metrics.json").read_text())["best_validation_exact_match"] == 1
    found = predictor_of(trained).predict_batch_json([{"sentence": "the cat saw a dog"}, {"sentence": "dogs bark"}])
    assert found == [{"tree": tree} for tree in trees]


def with_input(call):
    return f"inputs+: {{ more: (import '{LABELLED.parent.parent}/training_config/lib/embeddings.libsonnet').{call} }}"


def test_word_vectors_travel_in_the_archive(tmp_path):
    (tmp_path / "words.vec").write_text("2 3\nomeprazole 1 2 3 \nPO 4 5 6 \n")
    trained = train_small("rnng.jsonnet", tmp_path, with_input(f"vectors('{tmp_path}/words.vec', 3)"))
    (tmp_path / "words.vec").unlink()
    loaded = load_archive(trained)
    instance = loaded.validation_dataset_reader.text_to_instance({"text": "Omeprazole PO now"})
    loaded.validation_dataset_reader.apply_token_indexers(instance)
    rows = tensors(loaded.model, [instance])["tokens"]["more"]
    vectors = loaded.model.text_encoder.embedder.token_embedder_more(**rows)
    assert vectors[0, 1:4].tolist() == [[1, 2, 3], [4, 5, 6], [0, 0, 0]]


def test_a_language_model_of_ones_own_notes(tmp_path):
    pytest.importorskip("allennlp_models.lm.models.language_model")
    (tmp_path / "lm").mkdir()
    data = write_jsonl(tmp_path / "notes.jsonl", marked_records())
    config = small_config("language_model.jsonnet", tmp_path / "lm", "size: 8, epochs: 2", data)
    folder = tmp_path / "lm" / "run"
    with killed_at_checkpoint(1):
        train(config, folder)
    train(config, folder, recover=True)
    assert traces_in_folder(folder) == {}
    weights = torch.load(folder / "best.th")
    trained = train_small("rnng.jsonnet", tmp_path, with_input(f"language_model('{folder}', size=8)"))
    shutil.rmtree(folder)
    predictor = predictor_of(trained)
    lstm = predictor._model.text_encoder.embedder.token_embedder_more.contextualizer.directions[1][1]
    assert lstm.weight_hh_l0.equal(weights["_contextualizer.directions.1.1.weight_hh_l0"])
    assert "entities" in predictor.predict_json({"text": "Iron daily"})
