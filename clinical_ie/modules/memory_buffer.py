"""The memory buffer and the relation inference layer (R-SAT, sections 4.4 and 4.5)."""

from typing import Optional

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, embedding

from clinical_ie.modules.batch import DISTANCE_BUCKETS, distance_buckets
from clinical_ie.modules.linker import Candidates, Linker
from clinical_ie.nn.spans import span_means

_LAYOUT_FEATURES = 7
_CHUNK = 64  # Properties scored at once, which bounds the memory of their pairs.


@Linker.register("memory_buffer")
class MemoryBuffer(Linker):
    """
    An entry is an entity's context with the embedding of its `key` class (symptoms) or, without a key, of its words
    (medications). A property is its context with its words' embedding, and picks an entry by a bilinear softmax.

    Beyond the paper, the softmax can pick no entry, and a second score says which further entries share the property.
    `layout_dim` adds a small network over the pair's distances in tokens, sentences, turns and mentions.
    `use_context: false` is the paper's ablation.
    """

    def __init__(
        self,
        span_dim: int,
        word_dim: int,
        entity_classes: dict[str, int],
        key: Optional[str] = None,
        use_context: bool = True,
        rank: int = 64,
        layout_dim: int = 0,
    ) -> None:
        super().__init__()
        # Data without this attribute has no head for it, and its entities are known by their words.
        self._key = key if key in entity_classes else None
        self._use_context = use_context
        self._sizes = [rank, rank, layout_dim]
        self.key_embedding = torch.nn.Embedding(entity_classes[self._key], word_dim) if self._key else None
        if self.key_embedding is not None:
            torch.nn.init.normal_(self.key_embedding.weight, std=0.1)
        # The bilinear matrix W is the product of these two.
        self.entry_projection = torch.nn.Linear(span_dim * use_context + word_dim, sum(self._sizes))
        self.query_projection = torch.nn.Linear(span_dim + word_dim, sum(self._sizes))
        self.no_entry = torch.nn.Linear(span_dim + word_dim, 1)
        self.layout = _LayoutScorer(layout_dim) if layout_dim else None

    def forward(self, candidates: Candidates) -> torch.Tensor:
        """Shape: (properties, 1 + candidates, 2): scores for the pick and for sharing. Column 0 is no entry."""
        entities, properties, words = candidates.entities, candidates.properties, candidates.batch.words
        if self._key and self.key_embedding is not None:
            entries = self.key_embedding(candidates.entity_classes[self._key])
        else:
            entries = span_means(words, entities.first, entities.last)
        if self._use_context:
            entries = torch.cat([entities.context, entries], dim=1)
        queries = torch.cat([properties.context, span_means(words, properties.first, properties.last)], dim=1)

        per_property = [self.query_projection(queries), candidates.indices]
        if self.layout is not None:
            per_property.append(distance_buckets(torch.stack(_layout_features(candidates), dim=-1)))
        entries, chunks = self.entry_projection(entries), zip(*(part.split(_CHUNK) for part in per_property))
        scores = torch.cat([self._score(entries, *chunk) for chunk in chunks])
        scores = scores.masked_fill(~candidates.mask[..., None], -1e4)
        return torch.cat([self.no_entry(queries)[..., None].expand(-1, 1, 2), scores], dim=1)

    def _score(
        self,
        entries: torch.Tensor,
        queries: torch.Tensor,
        indices: torch.Tensor,
        buckets: Optional[torch.Tensor] = None,
    ) -> torch.Tensor:
        *entry_sides, entry_layout = entries.split(self._sizes, dim=1)
        *query_sides, query_layout = queries.split(self._sizes, dim=1)
        products = [embedding(indices, entry) @ query[..., None] for entry, query in zip(entry_sides, query_sides)]
        scores = torch.cat(products, dim=-1) * self._sizes[0] ** -0.5
        if self.layout is None:
            return scores
        return scores + self.layout(embedding(indices, entry_layout) + query_layout[:, None], buckets)

    def loss(self, scores: torch.Tensor, candidates: Candidates, gold: torch.Tensor) -> torch.Tensor:
        """The pick is trained on the nearest true entity, and the sharing score on the other true ones."""
        nearest = candidates.nearest(gold)
        sharing = binary_cross_entropy_with_logits(scores[:, 1:, 1], (gold & ~nearest).float(), reduction="none")
        return self._pick_loss(scores, nearest) + (sharing * ~nearest).sum(1)

    def _pick_loss(self, scores: torch.Tensor, owner: torch.Tensor) -> torch.Tensor:
        """`owner` marks at most one candidate of each property; with none, the right pick is no entry."""
        return cross_entropy(scores[..., 0], (owner.long().argmax(1) + 1) * owner.any(1), reduction="none")

    def decode(self, scores: torch.Tensor, candidates: Candidates) -> torch.Tensor:
        scores = scores.float()
        confidence, pick = scores[..., 0].softmax(1).max(1, keepdim=True)
        sharing = scores[..., 1].sigmoid()
        links = sharing * (sharing > 0.5) * (pick > 0)
        return links.scatter(1, pick, confidence)[:, 1:]


class _LayoutScorer(torch.nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.embedding = torch.nn.Parameter(torch.randn(_LAYOUT_FEATURES * DISTANCE_BUCKETS, dim) * 0.2)
        self.scorer = torch.nn.Sequential(
            torch.nn.ReLU(), torch.nn.Linear(dim, dim), torch.nn.ReLU(), torch.nn.Linear(dim, 2)
        )

    def forward(self, pairs: torch.Tensor, buckets: torch.Tensor) -> torch.Tensor:
        rows = buckets + torch.arange(_LAYOUT_FEATURES, device=buckets.device) * DISTANCE_BUCKETS
        embedded = torch.nn.functional.embedding_bag(rows.flatten(0, 1), self.embedding, mode="sum")
        return self.scorer(pairs + embedded.view_as(pairs))


def _layout_features(candidates: Candidates) -> list[torch.Tensor]:
    batch, entities, properties = candidates.batch, candidates.entities, candidates.properties
    numbers = torch.arange(len(properties), device=candidates.indices.device)
    entities_between = candidates.indices - torch.searchsorted(entities.first, properties.first)[:, None]
    properties_between = candidates.spread(torch.searchsorted(properties.first, entities.first)) - numbers[:, None]
    # Keys that sort the properties by class, then by position.
    classes = next(iter(candidates.property_classes.values()), torch.zeros_like(numbers)) * len(batch.states)
    keys = classes + properties.first
    ordered = keys.sort().values
    alike_between = torch.searchsorted(ordered, classes[:, None] + candidates.spread(entities.first))
    alike_between = alike_between - torch.searchsorted(ordered, keys)[:, None]
    # Doses listed in order: the entity's place in its sentence, less the property's among those of its class.
    entity_sentences = batch.sentences[entities.first]
    entity_places = torch.arange(len(entities), device=numbers.device) - torch.searchsorted(
        entity_sentences, entity_sentences
    )
    ordered_sentences = (classes + batch.sentences[properties.first]).sort().values
    sentence_start = torch.searchsorted(ordered_sentences, classes + batch.sentences[properties.first])
    property_places = torch.searchsorted(ordered, keys) - sentence_start
    return [
        candidates.token_offsets(),
        candidates.offsets(batch.sentences),
        candidates.offsets(batch.turns),
        entities_between,
        properties_between,
        alike_between,
        candidates.spread(entity_places) - property_places[:, None],
    ]
