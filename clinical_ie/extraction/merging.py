"""Joins the results of several models, and drops what is not confident enough."""

from collections import defaultdict
from collections.abc import Sequence

from clinical_ie.documents.record import Mention, Record, place, with_labels


def merged(results: Sequence[Record]) -> Record:
    """
    Where entities of one type from different models overlap, the more confident stays, with its own properties; on a
    tie, the earlier model's. Words stay the property of one model's entities only, so that two models that disagree
    about a dose never put it on both drugs.
    """
    if len(results) == 1:
        return results[0]
    # The model whose mention covers each character, by layer and turn.
    claims: dict[tuple[str, int], dict[int, int]] = defaultdict(dict)

    def claim(layer: str, mention: Mention, model: int) -> bool:
        turn, start, end = place(mention)
        owners = claims[layer, turn]
        if any(owners.get(offset, model) != model for offset in range(start, end)):
            return False
        owners.update(dict.fromkeys(range(start, end), model))
        return True

    def ranked(field: str) -> list[tuple[Mention, int]]:
        mentions = [(mention, model) for model, result in enumerate(results) for mention in result.get(field, ())]
        return sorted(mentions, key=lambda pair: -_confidence(pair[0]))

    kept = [({**e, "properties": []}, e, model) for e, model in ranked("entities") if claim(e["type"], e, model)]
    links = [(prop, copy, model) for copy, entity, model in kept for prop in entity.get("properties", ())]
    for prop, entity, model in sorted(links, key=lambda link: -_confidence(link[0])):
        if claim(entity["type"], prop, model):
            entity["properties"].append(prop)
    for entity, _, _ in kept:
        entity["properties"].sort(key=place)
    unlinked = [prop for prop, model in ranked("unlinked") if claim(prop["of"], prop, model)]
    return with_labels(results[0], [entity for entity, _, _ in kept], unlinked)


def confident(record: Record, minimum: float) -> Record:
    """An entity that goes takes its properties with it."""

    def kept(mentions: Sequence[Mention]) -> list[Mention]:
        return [mention for mention in mentions if _confidence(mention) >= minimum]

    entities = [{**entity, "properties": kept(entity.get("properties", ()))} for entity in kept(record["entities"])]
    return with_labels(record, entities, kept(record.get("unlinked", ())))


def _confidence(mention: Mention) -> float:
    return mention.get("confidence", 1.0)
