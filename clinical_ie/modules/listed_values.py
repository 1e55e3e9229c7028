"""Values listed in the order of their entities, as in `Aspirin and Plavix (80mg and 20 mg)`."""

from bisect import bisect_right
from itertools import pairwise

from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.layers import Layer
from clinical_ie.documents.prescriptions import Leaves, label_of
from clinical_ie.documents.record import Mention
from clinical_ie.documents.trees import Node


def link_listed_values(layer: Layer, document: TokenizedRecord) -> None:
    """Replaces the links of such values by the RNNG's rule: data has too few to learn from, and a mistake does harm."""
    if min(len(layer.entities), len(layer.properties)) < 2:
        return

    def node(label: str, mention: Mention) -> Node:
        first, last = document.span_of(mention)
        return Node(label, first, last + 1)

    leaves = Leaves(
        [token.text for token in document.tokens],
        list(pairwise(document.sentence_starts)),
        [node(layer.entity_type, entity) for entity in layer.entities],
        [node(label_of(prop), prop) for prop in layer.properties],
    )
    sentences = {bisect_right(document.sentence_starts, prop.start) - 1 for prop in leaves.properties}
    listed = {number: owners for at in sentences for number, (owners, _) in leaves.owners([], at).items()}
    layer.links = {link: confidence for link, confidence in layer.links.items() if link[0] not in listed}
    layer.links |= {(number, owner): 1.0 for number, owners in listed.items() for owner in owners}
