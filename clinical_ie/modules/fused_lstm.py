"""AllenNLP's `lstm` encoder, without packed sequences."""

from typing import Optional

import torch
from allennlp.modules import Seq2SeqEncoder

from clinical_ie.nn.speed import ByteDropout


@Seq2SeqEncoder.register("fused_lstm")
class FusedLstm(Seq2SeqEncoder):
    """
    Has the weights and the values of AllenNLP's `lstm`, but runs padded rows, which torch gives to a fused kernel.
    The backward direction reads each row reversed by its own length, so padding never reaches a token.
    """

    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, dropout: float = 0.0, bidirectional: bool = False
    ) -> None:
        super().__init__()
        self._module = torch.nn.LSTM(input_size, hidden_size, num_layers, bidirectional=bidirectional)
        self._dropout = ByteDropout(dropout)

    def get_input_dim(self) -> int:
        return self._module.input_size

    def get_output_dim(self) -> int:
        return self._module.hidden_size * (1 + self.is_bidirectional())

    def is_bidirectional(self) -> bool:
        return self._module.bidirectional

    def forward(self, inputs: torch.Tensor, mask: Optional[torch.Tensor] = None) -> torch.Tensor:
        rows, width, _ = inputs.shape
        if mask is None:
            mask = inputs.new_ones(rows, width, dtype=torch.bool)
        steps = torch.arange(width, device=inputs.device)[:, None]
        # Shape: (width * rows,), the time-major position that each position trades places with.
        mirror = torch.where(mask.T, mask.sum(1) - 1 - steps, steps) * rows + torch.arange(rows, device=inputs.device)

        def reverse(states: torch.Tensor) -> torch.Tensor:
            return states.reshape(width * rows, -1).index_select(0, mirror.flatten()).view(width, rows, -1)

        weights = iter(self._module.all_weights)
        states = inputs.transpose(0, 1).contiguous()
        for layer in range(self._module.num_layers):
            below = self._dropout(states) if layer else states
            states = self._run(below, next(weights))
            if self.is_bidirectional():
                states = torch.cat([states, reverse(self._run(reverse(below), next(weights)))], dim=-1)
        return states.transpose(0, 1).contiguous() * mask[..., None]

    def _run(self, inputs: torch.Tensor, weights: list) -> torch.Tensor:
        zeros = inputs.new_zeros(1, inputs.size(1), self._module.hidden_size)
        # After the weights: has biases, layers, dropout, keep what backward needs, bidirectional, batch first.
        return torch.lstm(inputs, (zeros, zeros), weights, True, 1, 0.0, torch.is_grad_enabled(), False, False)[0]
