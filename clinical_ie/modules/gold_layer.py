"""The targets of one layer, in the positions of an `EncodedBatch`."""

import torch

from clinical_ie.dataset_readers.fields import NO_CLASS
from clinical_ie.dataset_readers.rsat import KINDS, namespace
from clinical_ie.modules.batch import EncodedBatch, Spans

NO_MATCH = -1


class GoldLayer:
    """Gold mentions are numbered through the batch, for entities and for properties apart."""

    def __init__(self, entity_type: str, targets: dict[str, torch.Tensor], batch: EncodedBatch) -> None:
        self._entity_type, self._targets = entity_type, targets
        self.tags = targets[f"{entity_type}.tags"]
        self.spans: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}
        self._present = {}
        row_starts = torch.arange(len(self.tags), device=self.tags.device)[:, None, None] * batch.width
        for kind in KINDS:
            padded = targets[f"{entity_type}.{kind}"]
            self._present[kind] = padded[..., 0] >= 0
            first, last = (padded + row_starts)[self._present[kind]].T.contiguous()
            self.spans[kind] = first, last
        counts = torch.stack([self._present["properties"].sum(1), self._present["entities"].sum(1)], dim=1)
        links = targets[f"{entity_type}.links"]
        # Shape: (links, 2), a property's number and its entity's.
        self._links = (links + (counts.cumsum(0) - counts)[:, None])[links[..., 0] >= 0]

    def match(self, kind: str, spans: Spans) -> torch.Tensor:
        """The number of the gold mention that each predicted span overlaps (the last, of several), or `NO_MATCH`."""
        first, last = self.spans[kind]
        numbers = torch.searchsorted(first, spans.last, right=True) - 1
        return numbers.masked_fill(_take(last, numbers, -1) < spans.first, NO_MATCH)

    def classes(self, kind: str, attribute: str, numbers: torch.Tensor) -> torch.Tensor:
        return _take(
            self._targets[namespace(self._entity_type, kind, attribute)][self._present[kind]], numbers, NO_CLASS
        )

    def linked(self, properties: torch.Tensor, entities: torch.Tensor) -> torch.Tensor:
        """Whether gold links these numbers, which broadcast."""
        base = len(self.spans["entities"][0]) + 1
        return torch.isin(properties * base + entities, self._links[:, 0] * base + self._links[:, 1])

    def has_link(self, properties: torch.Tensor) -> torch.Tensor:
        return torch.isin(properties, self._links[:, 0])


def _take(values: torch.Tensor, numbers: torch.Tensor, missing: int) -> torch.Tensor:
    """`values[numbers]`, with `missing` for `NO_MATCH`."""
    return torch.nn.functional.pad(values, (0, 1), value=missing)[numbers]
