"""A layer is one type of entity with its properties, as two lists and the links between them."""

from dataclasses import dataclass
from typing import Optional

from clinical_ie.documents.record import Mention, Record, place, with_labels


@dataclass
class Layer:
    """Mentions in reading order. `links` maps (property index, entity index) to a confidence, if there is one."""

    entity_type: str
    entities: list[Mention]
    properties: list[Mention]
    links: dict[tuple[int, int], Optional[float]]


def layer_of(record: Record, entity_type: str) -> Layer:
    """Takes a layer out of a record. A property that several entities share becomes one mention."""
    entities = sorted((entity for entity in record.get("entities", ()) if entity["type"] == entity_type), key=place)
    owned = [(prop, index) for index, entity in enumerate(entities) for prop in entity.get("properties", ())]
    unlinked = [prop for prop in record.get("unlinked", ()) if prop["of"] == entity_type]
    distinct = {_identity(prop): prop for prop in [*unlinked, *(prop for prop, _ in owned)]}
    numbers = {identity: number for number, identity in enumerate(sorted(distinct))}
    return Layer(
        entity_type,
        [_without(entity, "properties") for entity in entities],
        [_without(distinct[identity], "of") for identity in numbers],
        {(numbers[_identity(prop)], owner): None for prop, owner in owned},
    )


def with_layers(record: Record, layers: list[Layer]) -> Record:
    """The inverse of `layer_of`. A linked property's confidence is its own times that of the link."""
    entities, unlinked = [], []
    for layer in layers:
        owners: list[Mention] = [{"type": layer.entity_type, **entity, "properties": []} for entity in layer.entities]
        for (number, owner), confidence in sorted(layer.links.items()):
            prop = dict(layer.properties[number])
            if confidence is not None:
                prop["confidence"] = prop.get("confidence", 1.0) * confidence
            owners[owner]["properties"].append(prop)
        linked = {number for number, _ in layer.links}
        entities += owners
        unlinked += [
            {**p, "of": layer.entity_type} for number, p in enumerate(layer.properties) if number not in linked
        ]
    return with_labels(record, entities, unlinked)


def replacing_layers(record: Record, layers: list[Layer]) -> Record:
    """Like `with_layers`, but the record keeps its mentions of other types."""
    given = {entity["type"] for entity in record["entities"]} | {prop["of"] for prop in record.get("unlinked", ())}
    others = sorted(given - {layer.entity_type for layer in layers})
    return with_layers(record, layers + [layer_of(record, name) for name in others])


def class_of(mention: Mention, attribute: str) -> Optional[str]:
    """The class that a head learns. `type+label` joins two fields, so that only pairs seen in training come out."""
    values = [mention.get(key) for key in attribute.split("+")]
    return "\t".join("" if value is None else str(value) for value in values).rstrip("\t") or None


def fields_of(name: str, attribute: str) -> dict[str, str]:
    """The inverse of `class_of`."""
    return {key: value for key, value in zip(attribute.split("+"), name.split("\t")) if value}


def _identity(prop: Mention) -> tuple:
    return place(prop), prop["type"], prop.get("label") or ""


def _without(mention: Mention, key: str) -> Mention:
    return {name: value for name, value in mention.items() if name != key}
