"""Sentences with bracketed trees, for TOP and for grammars of one's own."""

from collections.abc import Iterator
from typing import Any, Optional

import numpy as np
from allennlp.data import DatasetReader, Field, Instance, Token, TokenIndexer
from allennlp.data.fields import MetadataField, TensorField, TextField

from clinical_ie.corpora.paths import resolve
from clinical_ie.dataset_readers.trees_field import TreesField
from clinical_ie.documents.trees import Tree
from clinical_ie.formats.brackets import read_trees


@DatasetReader.register("bracketed_trees")
class BracketedTreeReader(DatasetReader):
    """Leaves out the trees with a label that starts with `skip_label`, such as `IN:UNSUPPORTED`."""

    def __init__(
        self, token_indexers: dict[str, TokenIndexer], skip_label: Optional[str] = None, **kwargs: Any
    ) -> None:
        super().__init__(manual_distributed_sharding=True, manual_multiprocess_sharding=True, **kwargs)
        self._token_indexers, self._skip_label = token_indexers, skip_label

    def _read(self, file_path: str) -> Iterator[Instance]:
        for _, words, tree in self.shard_iterable(read_trees(resolve(file_path))):
            if not (self._skip_label and any(node.label.startswith(self._skip_label) for node in tree.nodes)):
                yield self.text_to_instance(words, tree)

    def text_to_instance(self, words: list[str], tree: Optional[Tree] = None) -> Instance:
        fields: dict[str, Field] = {
            "tokens": TextField([Token(word) for word in words]),
            "layout": TensorField(np.zeros((len(words), 3), dtype=np.int64), padding_value=-1),
            "words": MetadataField(words),
        }
        return Instance(fields if tree is None else fields | {"trees": TreesField([tree])})

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["tokens"].token_indexers = self._token_indexers
