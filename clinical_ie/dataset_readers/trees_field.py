"""Fields of trees and nodes, which also gather what a model needs to know about them before it is built."""

from allennlp.data import Vocabulary
from allennlp.data.fields import MetadataField

from clinical_ie.dataset_readers.fields import entries
from clinical_ie.documents.rules import Observation, observations
from clinical_ie.documents.trees import ROOT, Node, Tree

# AllenNLP adds no padding or unknown entry to a namespace that ends in `labels`.
_OBSERVATIONS = "tree_observations.labels"
_NODES = "node.labels"


class TreesField(MetadataField):
    """Reaches the model as one list of trees a row. The vocabulary keeps each kind of parent and child that it saw."""

    __slots__: list[str] = []

    def __init__(self, trees: list[Tree]) -> None:
        super().__init__(trees)

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for tree in self.metadata:
            for observation in observations(tree):
                counter[_OBSERVATIONS]["\t".join(map(str, observation))] += 1


class NodesField(MetadataField):
    """The nodes of a row as one list, for taggers."""

    __slots__: list[str] = []

    def __init__(self, nodes: list[Node]) -> None:
        super().__init__(nodes)

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for node in self.metadata:
            counter[_NODES][node.label] += 1


def node_labels_in(vocab: Vocabulary) -> list[str]:
    return sorted(entries(vocab, _NODES))


def observations_in(vocab: Vocabulary) -> list[Observation]:
    rows = (entry.split("\t") for entry in entries(vocab, _OBSERVATIONS))
    return [(parent, int(depth), child, int(count)) for parent, depth, child, count in rows]


def labels_in(vocab: Vocabulary) -> list[str]:
    return sorted({parent for parent, *_ in observations_in(vocab)} - {ROOT})
