"""A base for token indexers that need no vocabulary."""

import numpy as np
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary


class ArrayIndexer(TokenIndexer):
    """Indexes to NumPy arrays, which pad far faster than the lists that AllenNLP's indexers use. Padding is zero."""

    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        pass

    def get_empty_token_list(self) -> dict[str, np.ndarray]:
        return self.tokens_to_indices([], Vocabulary())

    def as_padded_tensor_dict(
        self, tokens: dict[str, np.ndarray], padding_lengths: dict[str, int]
    ) -> dict[str, torch.Tensor]:
        tensors = {}
        for key, array in tokens.items():
            padded = np.zeros((padding_lengths[key], *array.shape[1:]), dtype=array.dtype)
            padded[: len(array)] = array
            tensors[key] = torch.from_numpy(padded)
        return tensors
