"""A memory buffer that decides who shares a property after it has picked one owner."""

from dataclasses import replace
from typing import Optional

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, embedding, embedding_bag

from clinical_ie.modules.batch import DISTANCE_BUCKETS, Spans, distance_buckets
from clinical_ie.modules.linker import Candidates, Linker
from clinical_ie.modules.memory_buffer import MemoryBuffer

_REACH = 7  # Entities on each side of the owner that can share its property.
_WORD_BUCKETS = 512
_DISTANCES, _WORDS = 7, 2


@Linker.register("anchored_buffer")
class AnchoredBuffer(MemoryBuffer):
    """
    Entries and properties also carry their classes, since a denied symptom has no properties. An entity's sharing score
    then depends on the picked owner: on what lies between the two, and on whether it has such a property of its own.
    """

    def __init__(
        self,
        span_dim: int,
        word_dim: int,
        entity_classes: dict[str, int],
        property_classes: dict[str, int],
        key: Optional[str] = None,
        layout_dim: int = 64,
    ) -> None:
        super().__init__(span_dim, word_dim, entity_classes, key, layout_dim=layout_dim)
        self._attributes = [name for name in sorted(entity_classes) if name != key], sorted(property_classes)
        self.class_embeddings = torch.nn.ModuleList(
            torch.nn.ParameterList([torch.nn.Parameter(torch.zeros(sizes[name], span_dim)) for name in names])
            for sizes, names in zip((entity_classes, property_classes), self._attributes)
        )
        self.sharer = torch.nn.Linear(span_dim, layout_dim)
        self.owner = torch.nn.Linear(2 * span_dim, layout_dim)
        rows = _DISTANCES * DISTANCE_BUCKETS + _WORDS * _WORD_BUCKETS
        self.between = torch.nn.Parameter(torch.randn(rows, layout_dim) * 0.1)
        self.sharing = torch.nn.Sequential(
            torch.nn.ReLU(), torch.nn.Linear(layout_dim, layout_dim), torch.nn.ReLU(), torch.nn.Linear(layout_dim, 1)
        )

    def forward(self, candidates: Candidates) -> torch.Tensor:
        entities = self._with_classes(0, candidates.entities, candidates.entity_classes)
        properties = self._with_classes(1, candidates.properties, candidates.property_classes)
        candidates = replace(candidates, entities=entities, properties=properties)
        scores = super().forward(candidates)
        picked = scores[:, 1:, 0].argmax(1, keepdim=True)
        # Shape: (properties, 2 * _REACH + 1)
        columns = picked + torch.arange(-_REACH, _REACH + 1, device=picked.device)
        inside = (columns >= 0) & (columns < candidates.mask.size(1)) & (columns != picked)
        columns = torch.where(inside, columns, picked)
        owners, others = candidates.indices.gather(1, picked), candidates.indices.gather(1, columns)

        rows = _between(candidates, owners, others)
        hidden = embedding_bag(rows.flatten(0, 1), self.between, mode="sum").view(*others.shape, -1)
        hidden = hidden + embedding(others, self.sharer(entities.context))
        hidden = hidden + self.owner(torch.cat([entities.context[owners[:, 0]], properties.context], dim=1))[:, None]
        near = (scores[:, 1:, 1].gather(1, columns) + self.sharing(hidden)[..., 0]).masked_fill(~inside, -1e4)
        sharing = torch.full_like(scores[..., 1], -1e4).scatter(1, columns + 1, near)
        return torch.stack([scores[..., 0], sharing], dim=-1)

    def loss(self, scores: torch.Tensor, candidates: Candidates, gold: torch.Tensor) -> torch.Tensor:
        """Sharing is learned where the picked owner is a true one."""
        learnable = gold.gather(1, scores[:, 1:, 0].argmax(1, keepdim=True)) & (scores[:, 1:, 1] > -5e3)
        sharing = binary_cross_entropy_with_logits(scores[:, 1:, 1], gold.float(), reduction="none")
        return self._pick_loss(scores, candidates.nearest(gold)) + (sharing * learnable).sum(1)

    def _with_classes(self, side: int, spans: Spans, classes: dict[str, torch.Tensor]) -> Spans:
        tables = zip(self._attributes[side], self.class_embeddings[side].parameters())
        return replace(spans, context=sum((embedding(classes[name], table) for name, table in tables), spans.context))


def _between(candidates: Candidates, owners: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
    """Shape: (properties, others, _DISTANCES + _WORDS), the table rows that relate each entity to the owner."""
    batch, entities, properties = candidates.batch, candidates.entities, candidates.properties
    kinds = next(iter(candidates.property_classes.values()), torch.zeros_like(properties.first))[:, None] * len(
        entities
    )
    after_owner = (entities.first[others] - entities.last[owners]).clamp(min=0)
    gaps = after_owner + (entities.last[others] - entities.first[owners]).clamp(max=0)
    per_entity = [batch.sentences[entities.first], torch.searchsorted(properties.first, entities.first)]
    differs = sum((ids[others] != ids[owners] for ids in candidates.entity_classes.values()), torch.zeros_like(others))
    distances = [
        others - owners,
        gaps,
        *(scale[others] - scale[owners] for scale in per_entity),
        differs,
        torch.isin(kinds + others, kinds + owners).long(),
        # Whether the property comes first, and whether the entity is on its far side.
        2 * (entities.first[owners] > properties.first[:, None]) + (entities.first[others] > properties.first[:, None]),
    ]
    neighbours = [entities.last[torch.minimum(others, owners)] + 1, entities.first[torch.maximum(others, owners)] - 1]
    rows = [distance_buckets(distance) + index * DISTANCE_BUCKETS for index, distance in enumerate(distances)]
    for index, positions in enumerate(neighbours):
        rows.append(batch.stems[positions] % _WORD_BUCKETS + _DISTANCES * DISTANCE_BUCKETS + index * _WORD_BUCKETS)
    return torch.stack(rows, dim=-1)
