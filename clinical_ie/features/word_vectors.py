"""Fixed word vectors in fastText's text format. The vocabulary is the file's, and not the training text's."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Optional

import numpy as np
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.modules import TokenEmbedder
from allennlp.modules.token_embedders.embedding import EmbeddingsTextFile

from clinical_ie.documents.record import InputError
from clinical_ie.documents.words import stable_hash
from clinical_ie.features.array_indexer import ArrayIndexer
from clinical_ie.features.resources import archived, has_trained_weights


def _lines(path: str, max_words: Optional[int]) -> Iterator[tuple[str, str]]:
    """Each word, and the rest of its line."""
    try:
        with EmbeddingsTextFile(path, encoding="utf-8-sig") as file:
            for line in islice(filter(str.strip, file), max_words):
                word, _, numbers = line.partition(" ")
                yield word, numbers
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; give fastText's .vec file, not its .bin") from None


def _words(path: str, max_words: Optional[int], serialization_dir: Optional[str]) -> list[str]:
    def write(copy: Path) -> None:
        copy.write_text(json.dumps([word for word, _ in _lines(path, max_words)]))

    name = f"words-{stable_hash(f'{path} {max_words}'):08x}.json"
    return archived(serialization_dir, name, write, lambda copy: json.loads(copy.read_text()))


@TokenIndexer.register("word_vectors")
class WordVectorIndexer(ArrayIndexer):
    """A word's place in the file from 1, as written or else in lower case; 0 for a word that is not there."""

    def __init__(self, path: str, max_words: Optional[int] = None, serialization_dir: Optional[str] = None) -> None:
        super().__init__()
        self._rows = {word: row for row, word in enumerate(_words(path, max_words, serialization_dir), start=1)}

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
        rows = [self._rows.get(token.text) or self._rows.get(token.text.lower(), 0) for token in tokens]
        return {"rows": np.array(rows, dtype=np.int64)}


@TokenEmbedder.register("word_vectors")
class WordVectorEmbedder(TokenEmbedder):
    """Reads a plain or compressed file, or its first `max_words`. The vectors are saved with the model's weights."""

    def __init__(
        self, path: str, embedding_dim: int, max_words: Optional[int] = None, serialization_dir: Optional[str] = None
    ) -> None:
        super().__init__()
        vectors = np.zeros((len(_words(path, max_words, serialization_dir)) + 1, embedding_dim), dtype=np.float32)
        if not has_trained_weights(serialization_dir):
            for row, (_, numbers) in enumerate(_lines(path, max_words), start=1):
                try:
                    vectors[row] = np.array(numbers.split(), dtype=np.float32).reshape(embedding_dim)
                except ValueError:
                    raise InputError(f"{path}: word {row} is not followed by {embedding_dim} numbers") from None
        self.table = torch.nn.Embedding.from_pretrained(torch.from_numpy(vectors))

    def get_output_dim(self) -> int:
        return self.table.embedding_dim

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.table(rows)
