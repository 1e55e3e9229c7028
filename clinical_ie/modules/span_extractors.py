"""The Aggregate function of R-SAT (equation 1). Cost follows the spans' total width, not the widest span."""

from typing import Optional

import torch
from allennlp.modules.span_extractors import SpanExtractor

from clinical_ie.nn.spans import span_means, span_members


@SpanExtractor.register("mean")
class MeanSpanExtractor(SpanExtractor):
    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self._input_dim = input_dim

    def get_input_dim(self) -> int:
        return self._input_dim

    def get_output_dim(self) -> int:
        return self._input_dim

    def forward(
        self,
        sequence_tensor: torch.Tensor,
        span_indices: torch.Tensor,
        sequence_mask: Optional[torch.Tensor] = None,
        span_indices_mask: Optional[torch.Tensor] = None,
    ) -> torch.Tensor:
        rows, width, dim = sequence_tensor.shape
        offsets = torch.arange(rows, device=span_indices.device)[:, None, None] * width
        first, last = (span_indices.clamp(min=0) + offsets).view(-1, 2).unbind(1)
        pooled = self._pool(sequence_tensor.reshape(-1, dim), first, last).view(*span_indices.shape[:2], dim)
        return pooled if span_indices_mask is None else pooled * span_indices_mask[..., None]

    def _pool(self, states: torch.Tensor, first: torch.Tensor, last: torch.Tensor) -> torch.Tensor:
        return span_means(states, first, last)


@SpanExtractor.register("sum")
class SumSpanExtractor(MeanSpanExtractor):
    def _pool(self, states: torch.Tensor, first: torch.Tensor, last: torch.Tensor) -> torch.Tensor:
        return span_means(states, first, last) * (last - first + 1)[:, None]


@SpanExtractor.register("attention")
class AttentionSpanExtractor(MeanSpanExtractor):
    """A sum weighted by the softmax, over the span, of a learned score of each token."""

    def __init__(self, input_dim: int) -> None:
        super().__init__(input_dim)
        self.scorer = torch.nn.Linear(input_dim, 1, bias=False)

    def _pool(self, states: torch.Tensor, first: torch.Tensor, last: torch.Tensor) -> torch.Tensor:
        owners, positions = span_members(first, last)
        members = states.index_select(0, positions)
        # In double precision the exponential is safe without subtracting each span's maximum.
        weights = self.scorer(members).double().clamp(-600, 600).exp()
        weights = weights / weights.new_zeros(len(first), 1).index_add(0, owners, weights)[owners]
        return states.new_zeros(len(first), states.size(1)).index_add(0, owners, members * weights.to(states.dtype))
