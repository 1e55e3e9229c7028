import torch
from allennlp.data import Token, Vocabulary
from transformers import AutoModel, AutoTokenizer

from clinical_ie.features.distilled_words import DistilledWords
from clinical_ie.features.hashed import HashedIndexer
from tests.training_runs import write_bert


def embed(embedder, words):
    hashes = HashedIndexer().tokens_to_indices(list(map(Token, words)), Vocabulary())["hashes"]
    return embedder(torch.from_numpy(hashes)[None])[0]


def test_vectors_keep_the_transformers_distances(tmp_path):
    name, words = write_bert(tmp_path / "bert"), list("abcdefghijklmnopqrstuvwxyz")
    states = AutoModel.from_pretrained(name)(**AutoTokenizer.from_pretrained(name)(words, return_tensors="pt"))[0]
    expected = torch.pdist(torch.nn.functional.normalize(states.mean(1)))
    distances = torch.pdist(embed(DistilledWords(8, name, max_words=40), words))
    torch.testing.assert_close(distances / distances.mean(), expected / expected.mean(), atol=0.1, rtol=0)


def test_case_is_ignored_and_other_words_get_zeros(tmp_path):
    vectors = embed(DistilledWords(4, write_bert(tmp_path / "bert"), max_words=2), ["a", "A", "b", "c", "aa", "1"])
    assert vectors.any(1).tolist() == [True, True, True, False, False, False]
    assert torch.equal(vectors[0], vectors[1])
