import json
import shutil

import pytest
import torch
from allennlp.data import Batch
from allennlp.models import load_archive

from clinical_ie.dataset_readers.next_turn import NextTurnReader
from clinical_ie.documents.words import stable_hash
from tests.training_runs import train_small, write_jsonl


def conversation(*texts):
    return {"turns": [{"speaker": ("doctor", "patient")[n % 2], "text": text} for n, text in enumerate(texts)]}


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrain")
    pairs = [("Which side?", "The left."), ("For how long has it been there?", "Two days, I think."), ("Sit.", "Okay.")]
    data = write_jsonl(folder / "talk.jsonl", [conversation(*pair) for pair in pairs])
    return train_small("pretrain_next_turn.jsonnet", folder, "epochs: 50, dropout: 0, learning_rate: 0.005", data)


def test_each_snippet_is_paired_with_the_next_turn(tmp_path):
    data = write_jsonl(tmp_path / "talk.jsonl", [conversation("a", "b", " ", "c", "D e f g"), {"text": "a note"}])
    reader = NextTurnReader(token_indexers={}, target_tokens=4)
    instances = list(reader.read(data))
    assert [[t.text for t in i["tokens"] if t.idx is not None] for i in instances] == [["a"], ["a", "b"], ["b", "c"]]
    assert instances[0]["next_turn"].tensor.tolist() == [stable_hash(word) for word in ("[patient]", "b", "[end]")]
    assert instances[2]["next_turn"].tensor.tolist() == [stable_hash(word) for word in ("[doctor]", "d", "e", "f")]
    assert reader.problems.total() == 1


def test_the_decoder_learns_from_the_snippet(pretrained):
    # The three replies have 17 tokens, so a decoder that cannot see the snippet gets 3 ** (3 / 17) at best.
    assert json.loads((pretrained.parent / "metrics.json").read_text())["best_validation_perplexity"] < 3 ** (3 / 17)
    assert not set(load_archive(pretrained).model.vocab.get_namespaces())


def test_padding_does_not_change_the_loss(pretrained):
    archive = load_archive(pretrained)
    model, instances = archive.model.eval(), list(archive.dataset_reader.read(pretrained.parents[1] / "talk.jsonl"))

    def perplexity(batches):
        for batch in map(Batch, batches):
            batch.index_instances(model.vocab)
            model(**batch.as_tensor_dict())
        return model.get_metrics(reset=True)["perplexity"]

    assert perplexity([instances]) == pytest.approx(perplexity([instance] for instance in instances), rel=1e-5)


def test_rsat_starts_from_the_pretrained_encoder(pretrained, tmp_path):
    weights = shutil.copy(pretrained.parent / "best.th", tmp_path)
    start = {name: value for name, value in torch.load(weights).items() if name.startswith("text_encoder.")}
    archive = train_small("rsat_pretrained.jsonnet", tmp_path, f"pretrained: '{weights}', learning_rate: 0")
    (tmp_path / "best.th").unlink()
    torch.testing.assert_close(load_archive(archive).model.text_encoder.state_dict(prefix="text_encoder."), start)
