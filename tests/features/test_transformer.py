import shutil

import pytest
import torch
from allennlp.data import Token, Vocabulary
from allennlp.predictors import Predictor
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.features.transformer import TransformerEmbedder, TransformerIndexer, plan_windows
from tests.training_runs import LABELLED, read_jsonl, train_small, write_bert


@pytest.fixture
def bert(tmp_path):
    return write_bert(tmp_path / "bert")


@given(st.integers(1, 200), st.integers(0, 9), st.integers(0, 9))
def test_windows_keep_every_piece_once_with_context(length, overlap, shift):
    windows = plan_windows(length, 20, overlap, shift)
    assert [piece for _, _, first, until in windows for piece in range(first, until)] == list(range(length))
    for start, end, first, until in windows:
        assert end - start <= 20
        assert start <= max(first - overlap // 2, 0) and end >= min(until + overlap // 2, length)


def test_each_word_is_the_mean_of_its_pieces_in_their_window(bert):
    indexer, embedder = TransformerIndexer(bert), TransformerEmbedder(bert, window=12, overlap=4).eval()
    indexed = indexer.tokens_to_indices(
        [Token(word, 0) for word in ["we", "take", "two", "small", "pills", "at", "noon"]], Vocabulary()
    )
    pieces, counts = indexed["pieces"].tolist(), indexed["piece_counts"].tolist()
    states = [
        embedder.transformer(torch.tensor([[2, *pieces[start:end], 3]]))[0][0, 1 + first - start : 1 + until - start]
        for start, end, first, until in plan_windows(len(pieces), 10, 4)
    ]
    expected = torch.stack([word.mean(0) for word in torch.cat(states).split(counts)])
    torch.testing.assert_close(embedder(torch.tensor([pieces]), torch.tensor([counts]))[0], expected)


def test_an_archive_needs_no_copy_of_the_transformer(bert, tmp_path):
    archive = train_small("rsat_transformer.jsonnet", tmp_path, f"transformer: '{bert}', transformer_dim: 8")
    records = read_jsonl(LABELLED)
    before = Predictor.from_path(archive, import_plugins=False)
    moved = shutil.move(archive, tmp_path / "moved.tar.gz")
    shutil.rmtree(bert)
    shutil.rmtree(tmp_path / "run")
    after = Predictor.from_path(moved, import_plugins=False)
    torch.testing.assert_close(after._model.state_dict(), before._model.state_dict())
    assert after.predict_batch_json(records) == before.predict_batch_json(records)
