"""Targets for R-SAT: generic BIO tags, spans, their classes, and links."""

from collections.abc import Collection
from typing import Any

import numpy as np
from allennlp.data import DatasetReader, Field
from allennlp.data.fields import TensorField

from clinical_ie.dataset_readers.fields import ClassesField
from clinical_ie.dataset_readers.record_reader import RecordReader
from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.layers import class_of, layer_of

TAGS = ("O", "B-entities", "I-entities", "B-properties", "I-properties")
KINDS = ("entities", "properties")


def namespace(entity_type: str, kind: str, attribute: str) -> str:
    """Names both a head's vocabulary and the field with its targets."""
    return f"{entity_type}.{kind}.{attribute}.labels"


@DatasetReader.register("clinical_records")
class RsatReader(RecordReader):
    """
    `layers` maps each entity type to the attributes to learn, for example
    `{"symptom": {"entities": ["label", "status"], "properties": ["type+label"]}}`.
    """

    def __init__(self, layers: dict[str, dict[str, list[str]]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._layers = layers

    def _targets(self, document: TokenizedRecord) -> dict[str, Field]:
        for entity in document.record.get("entities", ()):
            self.problems["entities are of a type that the config has no layer for"] += (
                entity["type"] not in self._layers
            )
        fields: dict[str, Field] = {}
        for entity_type, attributes in self._layers.items():
            layer = layer_of(document.record, entity_type)
            tags = np.zeros(len(document.tokens), dtype=np.int64)
            for kind, mentions in zip(KINDS, (layer.entities, layer.properties)):
                spans = [document.span_of(mention) for mention in mentions]
                self.problems["labels do not align with tokens, and were widened"] += sum(
                    not document.aligns(mention) for mention in mentions
                )
                self._tag(tags, spans, TAGS.index(f"B-{kind}"))
                fields[f"{entity_type}.{kind}"] = _pairs_field(spans)
                for attribute in attributes[kind]:
                    name = namespace(entity_type, kind, attribute)
                    fields[name] = ClassesField([class_of(mention, attribute) for mention in mentions], name)
            fields[f"{entity_type}.tags"] = TensorField(tags, padding_value=0)
            fields[f"{entity_type}.links"] = _pairs_field(layer.links)
        return fields

    def _tag(self, tags: np.ndarray, spans: list[tuple[int, int]], begin_tag: int) -> None:
        for first, last in spans:
            if tags[first : last + 1].any():
                self.problems["labels overlap another of their layer, and got no tags"] += 1
            else:
                tags[first], tags[first + 1 : last + 1] = begin_tag, begin_tag + 1


def _pairs_field(pairs: Collection[tuple[int, int]]) -> TensorField:
    return TensorField(np.array(list(pairs), dtype=np.int64).reshape(-1, 2), padding_value=-1)
