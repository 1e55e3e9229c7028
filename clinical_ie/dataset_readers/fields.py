"""A field for classes that may be missing, and the classes of a vocabulary."""

from typing import Optional

import torch
from allennlp.data import Field, Vocabulary

NO_CLASS = -1


class ClassesField(Field[torch.Tensor]):
    """Like `SequenceLabelField`, but a missing class, a class unseen in training and padding all become `NO_CLASS`."""

    __slots__ = ["names", "namespace", "_ids"]

    def __init__(self, names: list[Optional[str]], namespace: str) -> None:
        self.names = names
        self.namespace = namespace
        self._ids: list[int] = []

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for name in filter(None, self.names):
            counter[self.namespace][name] += 1

    def index(self, vocab: Vocabulary) -> None:
        known = vocab.get_token_to_index_vocabulary(self.namespace)
        self._ids = [known.get(name, NO_CLASS) for name in self.names]

    def get_padding_lengths(self) -> dict[str, int]:
        return {"num_classes": len(self.names)}

    def as_tensor(self, padding_lengths: dict[str, int]) -> torch.Tensor:
        padding = [NO_CLASS] * (padding_lengths["num_classes"] - len(self._ids))
        return torch.tensor(self._ids + padding, dtype=torch.long)

    def empty_field(self) -> "ClassesField":
        return ClassesField([], self.namespace)

    def __len__(self) -> int:
        return len(self.names)


def entries(vocab: Vocabulary, namespace: str) -> list[str]:
    """In the order of their ids. Asking for a namespace that is not there would create one that cannot be saved."""
    ids = vocab.get_token_to_index_vocabulary(namespace) if namespace in vocab.get_namespaces() else {}
    return sorted(ids, key=ids.__getitem__)
