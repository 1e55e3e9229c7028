import pytest
import spacy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary

from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.features.pos import PosIndexer
from tests.knowledge.sources import write_tagger


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    return str(write_tagger(tmp_path_factory.mktemp("pos")))


def tags(indexer, text):
    tokens = TokenizedRecord({"text": text}, ClinicalTokenizer()).tokens
    return indexer.tokens_to_indices(tokens, Vocabulary())["tokens"].tolist()


@pytest.mark.parametrize("cache_size", [0, 1, 100])
def test_words_get_the_pipelines_tags_and_markers_none(tagger, cache_size):
    indexer = PosIndexer(tagger, cache_size=cache_size)
    for _ in range(2):
        assert tags(indexer, "Take two pills. Take two pills.") == [0, 4, 2, 3, 1, 4, 2, 3, 1, 0]
    assert tags(indexer, "") == [0]
    assert all(tags(indexer, "two \ud800 " * 300)[1:-1])


def test_a_sentence_is_tagged_once(tagger, monkeypatch):
    indexer, tagged = PosIndexer(tagger), []
    pipe = spacy.Language.pipe
    monkeypatch.setattr(
        spacy.Language, "pipe", lambda nlp, docs, **_: pipe(nlp, [tagged.append(doc.text) or doc for doc in docs])
    )
    tags(indexer, "Take two. Pills\nTake two.")
    tags(indexer, "Take two. Take pills.")
    assert tagged == ["Take two . ", "Pills ", "Take pills . "]


def test_unusable_pipelines_are_refused(tagger):
    with pytest.raises(ConfigurationError, match="neither an installed"):
        PosIndexer("no_such_pipeline")
    with pytest.raises(ConfigurationError, match="neither a tagger"):
        PosIndexer("blank:en")
    with pytest.raises(ConfigurationError, match="set num_tags to 5"):
        PosIndexer(tagger, num_tags=4)
