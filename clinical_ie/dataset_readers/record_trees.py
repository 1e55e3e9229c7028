"""A record's medications as one tree a sentence, and back."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.layers import Layer, layer_of
from clinical_ie.documents.prescriptions import GROUPS, Leaves, fields_of_label, in_opening_order, label_of, within
from clinical_ie.documents.record import Mention
from clinical_ie.documents.trees import Node, Tree

UNFIT_MENTIONS = "mentions overlap another or cross the end of a sentence, and fit no tree"
UNFIT_LINKS = "links fit no tree"


def sentences_of(document: TokenizedRecord) -> list[tuple[int, int]]:
    """The first token and the end of each sentence, without the turns' markers."""
    return [(start + (document.tokens[start].idx is None), end) for start, end in pairwise(document.sentence_starts)]


class RecordTrees:
    """Converts one document's layer of `entity_type`."""

    def __init__(self, document: TokenizedRecord, entity_type: str) -> None:
        self._document, self._entity_type = document, entity_type
        self._words = [token.text for token in document.tokens]
        self._entity_label = label_of({"type": entity_type})
        self.sentences = sentences_of(document)

    def gold(self) -> tuple[list[Tree], dict[Node, Mention], Counter[str]]:
        """The trees, the entity of each drug's node, and how much of the layer the trees cannot hold, by cause."""
        layer = layer_of(self._document.record, self._entity_type)
        all_drugs, all_properties = self._nodes(layer)
        free = [False] * len(self._words)
        for start, end in self.sentences:
            free[start:end] = [True] * (end - start)
        starts = {start for start, _ in self.sentences}

        def place(nodes: list[Node]) -> dict[int, Node]:
            placed = {}
            for number, node in enumerate(nodes):
                if all(free[node.start : node.end]) and starts.isdisjoint(range(node.start + 1, node.end)):
                    free[node.start : node.end] = [False] * (node.end - node.start)
                    placed[number] = node
            return placed

        drugs, properties = place(all_drugs), place(all_properties)
        leaves = Leaves(self._words, self.sentences, list(drugs.values()), list(properties.values()))
        drug_index, property_index = ({n: index for index, n in enumerate(placed)} for placed in (drugs, properties))
        owners: dict[int, frozenset[int]] = defaultdict(frozenset)
        for prop, drug in layer.links:
            if prop in property_index and drug in drug_index:
                owners[property_index[prop]] |= {drug_index[drug]}

        trees, links_held, left_out = [], 0, 0
        for sentence, (start, end) in enumerate(self.sentences):
            nodes = [leaves.drugs[index] for index in within(leaves.drugs, start, end)]
            if here := within(leaves.properties, start, end):
                groups, misread = leaves.groups(owners, sentence)
                nodes += groups + [leaves.properties[index] for index in here if index not in misread]
                read = leaves.owners(groups, sentence)
                links_held += sum(len(found) for index, (found, _) in read.items() if index not in misread)
                left_out += len(misread)
            trees.append(Tree(start, end, tuple(in_opening_order(nodes))))
        problems = {
            UNFIT_MENTIONS: len(all_drugs) + len(all_properties) - len(drugs) - len(properties),
            "properties stand in another drug's group, and fit no tree": left_out,
            UNFIT_LINKS: len(layer.links) - links_held,
        }
        return trees, {node: layer.entities[number] for number, node in drugs.items()}, Counter(problems)

    def leaves(self, trees: Iterable[Tree]) -> tuple[list[Node], list[Node]]:
        """The drugs and the properties in these trees. Of leaves that overlap, the first stays."""
        drugs: list[Node] = []
        properties: list[Node] = []
        end = 0
        for node in (node for tree in trees for node in tree.nodes):
            if node.label not in GROUPS and node.start >= end:
                (drugs if node.label.partition(":")[0] == self._entity_label else properties).append(node)
                end = node.end
        return drugs, properties

    def layer(self, trees: Sequence[Tree]) -> Layer:
        """The inverse of `gold`."""
        drugs, properties = self.leaves(trees)
        entities, mentions = ([self._mention(node) for node in nodes] for nodes in (drugs, properties))
        return Layer(self._entity_type, entities, mentions, self._links(trees, drugs, properties))

    def linked_layer(self, trees: Sequence[Tree]) -> Layer:
        """The record's own mentions, with the links that the groups of these trees give them."""
        layer = layer_of(self._document.record, self._entity_type)
        layer.links = self._links(trees, *self._nodes(layer))
        return layer

    def _links(self, trees: Sequence[Tree], drugs: list[Node], properties: list[Node]) -> dict:
        leaves = Leaves(self._words, self.sentences, drugs, properties)
        links = {}
        for sentence, tree in enumerate(trees):
            if within(properties, tree.start, tree.end):
                groups = [node for node in tree.nodes if node.label in GROUPS]
                for prop, (owners, confidence) in leaves.owners(groups, sentence).items():
                    links.update({(prop, drug): confidence for drug in owners})
        return links

    def _nodes(self, layer: Layer) -> tuple[list[Node], list[Node]]:
        def node(mention: Mention, *reserved: str) -> Node:
            first, last = self._document.span_of(mention)
            return Node(label_of(mention, reserved), first, last + 1)

        return [node(entity) for entity in layer.entities], [node(p, self._entity_label) for p in layer.properties]

    def _mention(self, node: Node) -> Mention:
        where = self._document.mention(node.start, node.end - 1)
        return {**fields_of_label(node.label), **where, "confidence": node.confidence}
