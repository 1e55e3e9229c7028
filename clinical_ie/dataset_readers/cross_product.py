"""Targets for the cross-product tagger."""

from typing import Any, Optional

from allennlp.data import DatasetReader, Field

from clinical_ie.dataset_readers.fields import ClassesField
from clinical_ie.dataset_readers.record_reader import RecordReader
from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.layers import class_of, layer_of

NAMESPACE = "cross_product_tags"
ATTRIBUTES = {"entities": "label+status", "properties": "type+of_label+label"}


@DatasetReader.register("cross_product_records")
class CrossProductReader(RecordReader):
    """
    Tags an entity with its label and status, and a property with its type and its entity's label. A tag is `O`, or
    `B` or `I`, the kind and the class, joined by spaces. A shared property can name only one of its entities.
    """

    def __init__(self, entity_type: str = "symptom", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._entity_type = entity_type

    def _targets(self, document: TokenizedRecord) -> dict[str, Field]:
        layer = layer_of(document.record, self._entity_type)
        for number, owner in layer.links:
            layer.properties[number]["of_label"] = layer.entities[owner].get("label")
        self.problems["links of shared properties have no tag"] += len(layer.links) - len(dict(layer.links.keys()))
        tags: list[Optional[str]] = ["O"] * len(document.tokens)
        for kind, attribute in ATTRIBUTES.items():
            for mention in getattr(layer, kind):
                first, last = document.span_of(mention)
                name = f"{kind} {class_of(mention, attribute) or ''}"
                tags[first : last + 1] = [f"B {name}"] + [f"I {name}"] * (last - first)
        return {"tags": ClassesField(tags, NAMESPACE)}
