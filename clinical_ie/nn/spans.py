"""Pooling over spans of a flat sequence."""

import torch


def span_members(first: torch.Tensor, last: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """For every token of every inclusive span: the span's index, and the token's position."""
    widths = last - first + 1
    owners = torch.repeat_interleave(widths)
    return owners, torch.arange(len(owners), device=first.device) + (first - widths.cumsum(0) + widths)[owners]


def span_means(states: torch.Tensor, first: torch.Tensor, last: torch.Tensor) -> torch.Tensor:
    """Shapes: (tokens, dim), (spans,) and (spans,) to (spans, dim)."""
    owners, positions = span_members(first, last)
    sums = states.new_zeros(len(first), states.size(1)).index_add(0, owners, states.index_select(0, positions))
    return sums / (last - first + 1)[:, None]
