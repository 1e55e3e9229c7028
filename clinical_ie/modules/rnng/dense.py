"""Matrix products whose number of rows changes with every batch, made fit for bf16 training."""

import torch
from torch.nn.functional import linear

from clinical_ie.nn.speed import round_up


def padded(rows: torch.Tensor) -> torch.Tensor:
    """Adds rows of zeros up to one of a few sizes, since oneDNN compiles a bf16 kernel for each shape."""
    size = round_up(len(rows), max(8, 1 << max(len(rows).bit_length() - 4, 0)))
    return torch.cat([rows, rows.new_zeros(size - len(rows), rows.size(1))]) if size > len(rows) else rows


def product_dtype(weight: torch.Tensor) -> torch.dtype:
    """The precision that products with this weight have here: autocast's, where that is on."""
    corner = weight.detach()[:1, :1]
    return (corner @ corner).dtype


def dense(rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    """A linear layer whose result always has the weight's precision, so that sums of its gradients stay exact."""
    if (dtype := product_dtype(weight)) == weight.dtype:
        return linear(rows, weight, bias)
    return linear(padded(rows.to(dtype)), weight, bias)[: len(rows)].to(weight.dtype)


class Dense(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return dense(input, self.weight, self.bias) if self.training else super().forward(input)
