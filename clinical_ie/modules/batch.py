"""
The encoded text of a batch, and spans in it. Rows are laid end to end, so a position is `row * width + token`, and
the spans of all rows form one sorted list without padding.
"""

from dataclasses import dataclass
from functools import cached_property

import torch


@dataclass
class EncodedBatch:
    # Shapes: (rows * width, dim), the encoder's output and its input.
    states: torch.Tensor
    words: torch.Tensor
    # Shape: (rows, width, 3), from `TokenizedRecord.layout`, padded with -1.
    layout: torch.Tensor

    @property
    def width(self) -> int:
        return self.layout.size(1)

    @cached_property
    def mask(self) -> torch.Tensor:
        return self.layout[..., 0] >= 0

    @cached_property
    def is_marker(self) -> torch.Tensor:
        return self.layout[..., 0] == 1

    @cached_property
    def turns(self) -> torch.Tensor:
        """Each position's index among the markers of the batch."""
        return self.is_marker.flatten().cumsum(0) - 1

    @cached_property
    def sentences(self) -> torch.Tensor:
        return (self.layout[..., 1] == 1).flatten().cumsum(0)

    @property
    def stems(self) -> torch.Tensor:
        return self.layout[..., 2].flatten()

    def row_of(self, positions: torch.Tensor) -> torch.Tensor:
        return torch.div(positions, self.width, rounding_mode="floor")

    def row_start(self, positions: torch.Tensor) -> torch.Tensor:
        return positions - positions % self.width


@dataclass
class Spans:
    # Shapes: (spans,), inclusive positions, sorted by `first`.
    first: torch.Tensor
    last: torch.Tensor
    # Shape: (spans, dim), the span extractor's output.
    context: torch.Tensor

    def __len__(self) -> int:
        return len(self.first)


def nearest_spans(
    batch: EncodedBatch, positions: torch.Tensor, spans: Spans, limit: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """For each position, the indices of up to `limit` spans around it in its row, and a mask. `spans` is not empty."""
    row_start = batch.row_start(positions)
    low, here, high = torch.searchsorted(spans.first, torch.stack([row_start, positions, row_start + batch.width]))
    begin = torch.maximum(torch.minimum(here - limit // 2, high - limit), low)
    indices = begin[:, None] + torch.arange(max(1, min(limit, int((high - low).max()))), device=positions.device)
    return indices.clamp(max=len(spans) - 1), indices < high[:, None]


DISTANCE_BUCKETS = 31


def distance_buckets(distances: torch.Tensor) -> torch.Tensor:
    """Signed buckets below `DISTANCE_BUCKETS`: exact up to 4, then ever wider."""
    edges = torch.tensor([1, 2, 3, 4, 5, 7, 9, 12, 16, 24, 36, 56, 96, 192, 512], device=distances.device)
    return torch.bucketize(distances.abs(), edges, right=True) * distances.sign() + len(edges)
