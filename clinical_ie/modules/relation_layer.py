"""R-SAT above the encoder, for one type of entity: spans, their attributes, and links."""

from typing import Optional

import torch
from allennlp.common import FromParams, Lazy
from allennlp.data import Vocabulary
from allennlp.modules.span_extractors import SpanExtractor
from torch.nn.functional import cross_entropy

from clinical_ie.dataset_readers.fields import NO_CLASS, entries
from clinical_ie.dataset_readers.rsat import KINDS, TAGS, namespace
from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.layers import Layer, fields_of, layer_of
from clinical_ie.documents.record import Mention
from clinical_ie.modules.attribute_head import AttributeHead
from clinical_ie.modules.batch import EncodedBatch, Spans, nearest_spans
from clinical_ie.modules.crf import FORBIDDEN, BatchedCrf, Crf
from clinical_ie.modules.gold_layer import GoldLayer
from clinical_ie.modules.linker import Candidates, Linker
from clinical_ie.modules.listed_values import link_listed_values
from clinical_ie.modules.span_tagger import SpanTagger, tagged_spans
from clinical_ie.nn.spans import span_means

ByHead = dict[str, torch.Tensor]


class RelationLayer(torch.nn.Module, FromParams):
    """
    `entity_heads` and `property_heads` are keyed by the attribute that they predict. A head is left out if the training
    data never has its attribute. A property weighs the `max_candidates` entities around it, however many turns away
    they are: the limit keeps the cost linear in a document's length. `values_in_order` turns on `link_listed_values`.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        entity_type: str,
        state_dim: int,
        word_dim: int,
        span_extractor: Lazy[SpanExtractor],
        entity_heads: dict[str, Lazy[AttributeHead]],
        property_heads: dict[str, Lazy[AttributeHead]],
        linker: Lazy[Linker],
        crf: Optional[Lazy[Crf]] = None,
        max_candidates: int = 64,
        values_in_order: bool = False,
    ) -> None:
        super().__init__()
        self.entity_type = entity_type
        self._max_candidates = max_candidates
        self._values_in_order = values_in_order
        self.tagger = SpanTagger(TAGS, state_dim, crf or Lazy(BatchedCrf))
        self.span_extractor = span_extractor.construct(input_dim=state_dim)
        dims = {"span_dim": self.span_extractor.get_output_dim(), "state_dim": state_dim}
        self._heads: dict[str, dict[str, AttributeHead]] = {kind: {} for kind in KINDS}
        for kind, heads in zip(KINDS, (entity_heads, property_heads)):
            for attribute, head in sorted(heads.items()):
                if classes := entries(vocab, namespace(entity_type, kind, attribute)):
                    self._heads[kind][attribute] = head.construct(classes=classes, **dims)
                    self.add_module(f"{kind}_{attribute}", self._heads[kind][attribute])
        sizes = [{attribute: len(head.classes) for attribute, head in self._heads[kind].items()} for kind in KINDS]
        self.linker = linker.construct(word_dim=word_dim, entity_classes=sizes[0], property_classes=sizes[1], **dims)

    def loss(self, batch: EncodedBatch, gold: GoldLayer, alpha: float, use_gold_spans: bool) -> torch.Tensor:
        """Equation 3, summed over the batch. A predicted span takes the targets of the gold one that it overlaps."""
        tag_logits = self.tagger(batch)
        loss = alpha * self.tagger.loss(tag_logits, gold.tags, batch)
        spans = self._pool(batch, gold.spans if use_gold_spans else _bounds(self.tagger.decode(tag_logits, batch)))
        numbers, classes = {}, {}
        for kind in KINDS:
            own = torch.arange(len(spans[kind]), device=gold.tags.device)
            numbers[kind] = own if use_gold_spans else gold.match(kind, spans[kind])
            logits = self._classify(kind, spans[kind], batch)
            targets = {attribute: gold.classes(kind, attribute, numbers[kind]) for attribute in logits}
            for attribute, target in targets.items():
                loss = loss + cross_entropy(logits[attribute], target, ignore_index=NO_CLASS, reduction="sum")
            classes[kind] = _choose(logits, targets if use_gold_spans else {})
        candidates = self._candidates(batch, spans, classes)
        if candidates is None:
            return loss
        links = gold.linked(numbers["properties"][:, None], candidates.spread(numbers["entities"])) & candidates.mask
        # A property whose entity was missed has no right answer.
        answerable = links.any(1) | ~gold.has_link(numbers["properties"])
        return loss + self.linker.loss(self.linker(candidates), candidates, links)[answerable].sum()

    def predict(self, batch: EncodedBatch, documents: list[TokenizedRecord]) -> list[Layer]:
        tag_logits = self.tagger(batch)
        if not self._heads["properties"]:  # The training data had none, so there is no type to give one.
            tag_logits[..., TAGS.index("B-properties") :] = FORBIDDEN
        tags = self.tagger.decode(tag_logits, batch)
        log_certainty = self.tagger.certainty(tag_logits, tags, batch).clamp(min=1e-9).log()[:, None]
        layers = [Layer(self.entity_type, [], [], {}) for _ in documents]
        spans, classes = self._pool(batch, _bounds(tags)), {}
        for kind, found in spans.items():
            logits = self._classify(kind, found, batch)
            classes[kind] = _choose(logits, {})
            confidence = span_means(log_certainty, found.first, found.last)[:, 0].exp()
            for scores in logits.values():
                confidence = confidence * scores.softmax(1).amax(1)
            described = self._fields(kind, classes[kind], len(found))
            for first, last, fields, probability in zip(
                found.first.tolist(), found.last.tolist(), described, confidence.tolist()
            ):
                row, start = divmod(first, batch.width)
                located = documents[row].mention(start, start + last - first)
                getattr(layers[row], kind).append({**fields, **located, "confidence": probability})
        self._link(layers, documents, self._candidates(batch, spans, classes))
        return layers

    def link_given(self, batch: EncodedBatch, documents: list[TokenizedRecord], gold: GoldLayer) -> list[Layer]:
        """Relation-only prediction: the records' own mentions, with the model's links in place of theirs."""
        layers = [layer_of(document.record, self.entity_type) for document in documents]
        for layer in layers:
            layer.links = {}
        spans, classes = self._pool(batch, gold.spans), {}
        for kind in KINDS:
            logits = self._classify(kind, spans[kind], batch)
            numbers = torch.arange(len(spans[kind]), device=gold.tags.device)
            classes[kind] = _choose(logits, {attribute: gold.classes(kind, attribute, numbers) for attribute in logits})
        self._link(layers, documents, self._candidates(batch, spans, classes))
        return layers

    def _pool(self, batch: EncodedBatch, bounds: dict[str, tuple[torch.Tensor, torch.Tensor]]) -> dict[str, Spans]:
        indices = torch.cat([torch.stack(bounds[kind], dim=1) for kind in KINDS])
        if len(indices):
            contexts = self.span_extractor(batch.states[None], indices[None])[0]
        else:
            contexts = batch.states.new_zeros(0, self.span_extractor.get_output_dim())
        parts = contexts.split([len(bounds[kind][0]) for kind in KINDS])
        return {kind: Spans(*bounds[kind], context) for kind, context in zip(KINDS, parts)}

    def _classify(self, kind: str, spans: Spans, batch: EncodedBatch) -> ByHead:
        return {attribute: head(spans, batch) for attribute, head in self._heads[kind].items()}

    def _fields(self, kind: str, classes: ByHead, count: int) -> list[Mention]:
        mentions: list[Mention] = [{} for _ in range(count)]
        for attribute, head in self._heads[kind].items():
            for mention, index in zip(mentions, classes[attribute].tolist()):
                mention.update(fields_of(head.classes[index], attribute))
        return mentions

    def _candidates(
        self, batch: EncodedBatch, spans: dict[str, Spans], classes: dict[str, ByHead]
    ) -> Optional[Candidates]:
        entities, properties = spans["entities"], spans["properties"]
        if not len(entities) or not len(properties):
            return None
        indices, mask = nearest_spans(batch, properties.first, entities, self._max_candidates)
        return Candidates(batch, entities, properties, classes["entities"], classes["properties"], indices, mask)

    def _link(self, layers: list[Layer], documents: list[TokenizedRecord], candidates: Optional[Candidates]) -> None:
        if candidates is None:
            return
        confidences = self.linker.decode(self.linker(candidates), candidates) * candidates.mask
        properties = [(layer, number) for layer in layers for number in range(len(layer.properties))]
        entities = [number for layer in layers for number in range(len(layer.entities))]
        rows, columns = confidences.nonzero().unbind(1)
        chosen = zip(rows.tolist(), candidates.indices[rows, columns].tolist(), confidences[rows, columns].tolist())
        for prop, entity, confidence in chosen:
            layer, number = properties[prop]
            layer.links[number, entities[entity]] = confidence
        for layer, document in zip(layers, documents) if self._values_in_order else ():
            link_listed_values(layer, document)


def _bounds(tags: torch.Tensor) -> dict[str, tuple[torch.Tensor, torch.Tensor]]:
    return {kind: tagged_spans(tags, TAGS.index(f"B-{kind}")) for kind in KINDS}


def _choose(logits: ByHead, known: ByHead) -> ByHead:
    """Each mention's known class, or else its best one."""
    best = {attribute: scores.argmax(1) for attribute, scores in logits.items()}
    return best | {attribute: torch.where(ids == NO_CLASS, best[attribute], ids) for attribute, ids in known.items()}
