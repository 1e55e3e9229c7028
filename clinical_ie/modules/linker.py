"""What every way of linking properties to entities shares."""

from dataclasses import dataclass

import torch
from allennlp.common import Registrable

from clinical_ie.modules.batch import EncodedBatch, Spans


@dataclass
class Candidates:
    """Each property with the entities of its document. There is at least one property and one entity in the batch."""

    batch: EncodedBatch
    entities: Spans
    properties: Spans
    # Shapes: (entities,) and (properties,), each mention's class under each head.
    entity_classes: dict[str, torch.Tensor]
    property_classes: dict[str, torch.Tensor]
    # Shapes: (properties, candidates), indices into `entities`, and which of them are real.
    indices: torch.Tensor
    mask: torch.Tensor

    def spread(self, per_entity: torch.Tensor) -> torch.Tensor:
        """Shape: (entities, ...) to (properties, candidates, ...)."""
        return per_entity.index_select(0, self.indices.flatten()).view(*self.indices.shape, *per_entity.shape[1:])

    def offsets(self, scale: torch.Tensor) -> torch.Tensor:
        """How far each entity lies after its property on a scale such as `batch.turns`."""
        return self.spread(scale[self.entities.first]) - scale[self.properties.first, None]

    def token_offsets(self) -> torch.Tensor:
        """How many tokens each entity lies after its property, between their nearer ends."""
        after = self.spread(self.entities.first) - self.properties.last[:, None]
        before = self.spread(self.entities.last) - self.properties.first[:, None]
        return after.clamp(min=0) + before.clamp(max=0)

    def remoteness(self) -> torch.Tensor:
        """Ranks candidates: the nearest in the property's sentence first, then earlier ones, then later ones."""
        tiers = torch.tensor([1, 0, 2], device=self.mask.device)[self.offsets(self.batch.sentences).sign() + 1]
        return tiers * self.batch.width + self.token_offsets().abs()

    def nearest(self, among: torch.Tensor) -> torch.Tensor:
        """A mask of the least remote candidate of each property, among those given."""
        best = self.remoteness().masked_fill(~among, 4 * self.batch.width).argmin(1, keepdim=True)
        return torch.zeros_like(among).scatter(1, best, True) & among


class Linker(torch.nn.Module, Registrable):
    """
    Constructors may take `span_dim`, `state_dim`, `word_dim`, and the heads' sizes as `entity_classes` and
    `property_classes`.
    `forward` gives scores with one row a property, in any form that `loss` and `decode` understand.
    """

    default_implementation = "memory_buffer"

    def forward(self, candidates: Candidates) -> torch.Tensor:
        raise NotImplementedError

    def loss(self, scores: torch.Tensor, candidates: Candidates, gold: torch.Tensor) -> torch.Tensor:
        """Shape: (properties,). `gold` is a mask of the true links."""
        raise NotImplementedError

    def decode(self, scores: torch.Tensor, candidates: Candidates) -> torch.Tensor:
        """Shape: (properties, candidates), the confidence of each chosen link, and 0 elsewhere."""
        raise NotImplementedError
