"""Targets for the RNNG and its baselines: a tree for each sentence, and the status of each drug."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Field, Instance
from allennlp.data.fields import MetadataField, TensorField, TextField

from clinical_ie.dataset_readers.fields import ClassesField
from clinical_ie.dataset_readers.record_reader import RecordReader
from clinical_ie.dataset_readers.record_trees import RecordTrees
from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.dataset_readers.trees_field import NodesField, TreesField
from clinical_ie.documents.prescriptions import GROUPS
from clinical_ie.documents.record import Mention
from clinical_ie.documents.trees import Node, Tree

STATUSES = "status.labels"


@DatasetReader.register("clinical_trees")
class TreeReader(RecordReader):
    """
    leaves: whether trees hold the entities and events, or only the groups (the relations-only setting of Table 4).

    The other two are for the training reader only, since its instances are then passages and not whole records.
    passage_tokens: cuts a record, between sentences, into passages of about this length.
    unlabelled_share: undersampling. A sentence without labels is kept with this probability, drawn at each reading,
        or if the next sentence has labels and needs it as context.
    """

    def __init__(
        self,
        entity_type: str = "medication",
        leaves: bool = True,
        passage_tokens: int = 0,
        unlabelled_share: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if unlabelled_share < 1 and not passage_tokens:
            raise ConfigurationError("unlabelled_share needs passage_tokens")
        self._entity_type, self._leaves = entity_type, leaves
        self._passage_tokens, self._unlabelled_share = passage_tokens, unlabelled_share

    def _targets(self, document: TokenizedRecord) -> dict[str, Field]:
        return self._fields(*self._gold(document), offset=0)

    def _training_instances(self, document: TokenizedRecord) -> Iterator[Instance]:
        if not self._passage_tokens:
            yield from super()._training_instances(document)
            return
        trees, entities = self._gold(document)
        layout = document.layout()
        for passage in self._passages(trees):
            start, end = document.sentence_starts[passage.start], document.sentence_starts[passage.stop]
            end += passage.stop == len(trees)  # The closing marker.
            inputs: dict[str, Field] = {name: TextField(document.tokens[start:end]) for name in self._indexers}
            inputs["layout"] = TensorField(layout[start:end], padding_value=-1)
            inputs["documents"] = MetadataField(document)
            yield Instance(inputs | self._fields(trees[passage.start : passage.stop], entities, -start))

    def _gold(self, document: TokenizedRecord) -> tuple[list[Tree], dict[Node, Mention]]:
        trees, entities, problems = RecordTrees(document, self._entity_type).gold()
        self.problems.update(problems)
        return trees, entities

    def _passages(self, trees: list[Tree]) -> Iterator[range]:
        """Runs of the sentences that are kept."""
        first = 0
        for index, tree in enumerate(trees):
            needed = any(near.nodes for near in trees[index : index + 2])
            kept = needed or random.random() < self._unlabelled_share
            if not kept or tree.end - trees[first].start > self._passage_tokens:
                if index > first:
                    yield range(first, index)
                first = index if kept else index + 1
        if first < len(trees):
            yield range(first, len(trees))

    def _fields(self, trees: list[Tree], entities: dict[Node, Mention], offset: int) -> dict[str, Field]:
        drugs = [node for tree in trees for node in tree.nodes if node in entities]
        trees = [tree.moved(offset) for tree in trees]
        nodes = [node for tree in trees for node in tree.nodes]
        if not self._leaves:
            trees = [tree._replace(nodes=tuple(n for n in tree.nodes if n.label in GROUPS)) for tree in trees]
        spans = np.array([(node.start, node.end - 1) for node in drugs], dtype=np.int64).reshape(-1, 2)
        return {
            "trees": TreesField(trees),
            "nodes": NodesField(nodes),
            "drugs": TensorField(spans + offset, padding_value=-1),
            "statuses": ClassesField([entities[node].get("status") for node in drugs], STATUSES),
        }
