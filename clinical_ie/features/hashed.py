"""Word features without a vocabulary, so that no word of the training text is stored."""

import re
import struct
from functools import lru_cache
from operator import attrgetter

import numpy as np
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.modules import TokenEmbedder

from clinical_ie.documents.words import normal_form, stable_hash
from clinical_ie.features.array_indexer import ArrayIndexer

_WORD_HASHES = 2
_FEATURES = _WORD_HASHES + 6


def _shape(word: str, form: str) -> str:
    case = "upper" if word.isupper() else "title" if word[:1].isupper() else "lower"
    return case + re.sub(r"\d", "d", re.sub(r"[^\W\d]", "x", form[:5]))


@lru_cache(maxsize=1 << 16)
def _hashes(word: str) -> bytes:
    form = normal_form(word)
    # A CRC is linear: under a second prefix, words of one length would collide in the same pairs. Reversal avoids that.
    features = (form, form[::-1], form[:3], form[:5], form[-2:], form[-3:], form[-5:], _shape(word, form))
    return struct.pack(f"{_FEATURES}q", *(stable_hash(f"{index}{text}") for index, text in enumerate(features)))


def word_key(word: str) -> int:
    """The first of a word's hashes."""
    return struct.unpack_from("q", _hashes(word))[0]


@TokenIndexer.register("hashed")
class HashedIndexer(ArrayIndexer):
    """Hashes of each word (twice), its prefixes, its suffixes and its shape."""

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
        packed = bytearray().join(map(_hashes, map(attrgetter("text"), tokens)))
        return {"hashes": np.frombuffer(packed, dtype=np.int64).reshape(-1, _FEATURES)}


@TokenEmbedder.register("hashed")
class HashedEmbedder(TokenEmbedder):
    """
    Sums one table row for each hash. In training, a share `word_dropout` of the words get random rows for the word
    itself, which is what a word unseen in training gets; their affixes and shape stay.
    """

    def __init__(self, embedding_dim: int, num_buckets: int = 32768, word_dropout: float = 0.0) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(num_buckets, embedding_dim) * 0.03)
        self._word_dropout = word_dropout

    def get_output_dim(self) -> int:
        return self.weight.size(1)

    def forward(self, hashes: torch.Tensor) -> torch.Tensor:
        rows = hashes.reshape(-1, _FEATURES) % len(self.weight)
        if self.training and self._word_dropout:
            dropped = torch.rand(len(rows), device=rows.device) < self._word_dropout
            rows[dropped, :_WORD_HASHES] = torch.randint_like(rows[dropped, :_WORD_HASHES], len(self.weight))
        summed = torch.nn.functional.embedding_bag(rows, self.weight, mode="sum")
        return summed.view(*hashes.shape[:-1], self.get_output_dim())
