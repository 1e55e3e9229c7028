"""
An LSTM whose states form a forest: each state follows any earlier one, its parent. A stack LSTM is such a forest,
since a pop only goes back to an earlier state. So is a batch of action histories, which share their prefixes.
"""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch

from clinical_ie.modules.rnng.dense import dense, padded, product_dtype
from clinical_ie.nn.speed import ByteDropout

NO_PARENT = -1


class Forest:
    """Gathers the states to compute. A state that was asked for before is not added again."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, int], int] = {}
        self._depths: list[int] = []

    def add(self, parent: int, symbol: int) -> int:
        """The number of the state that reads `symbol` after the state `parent`."""
        number = self._numbers.setdefault((parent, symbol), len(self._depths))
        if number == len(self._depths):
            self._depths.append(0 if parent == NO_PARENT else self._depths[parent] + 1)
        return number

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The symbols, parents and depths that `ForestLstm` takes."""
        parents, symbols = np.array(list(self._numbers)).T
        return symbols, parents, np.array(self._depths)


class ForestLstm(torch.nn.Module):
    """Computes all states of one depth in one step, without padding. The weights are those of `LSTMCell`s."""

    def __init__(self, size: int, num_layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.size = size
        self.cells: Any = torch.nn.ModuleList(torch.nn.LSTMCell(size, size) for _ in range(num_layers))
        self._dropout = ByteDropout(dropout)

    def forward(
        self, table: torch.Tensor, symbols: np.ndarray, parents: np.ndarray, depths: np.ndarray
    ) -> torch.Tensor:
        """State `i` reads `table[symbols[i]]` after state `parents[i]`. Shape: (states, size), the top layer."""
        order = np.argsort(depths, kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        sorted_parents = torch.as_tensor(ranks[parents[order]], device=table.device)
        levels = list(pairwise(accumulate(np.bincount(depths).tolist(), initial=0)))
        states = table
        for layer, cell in enumerate(self.cells):
            gates = self.project(self._dropout(states), layer) if layer else take(self.project(table), symbols[order])
            states = _Recurrence.apply(gates, cell.weight_hh, sorted_parents, levels)
        return take(states, ranks)

    def project(self, inputs: torch.Tensor, layer: int = 0) -> torch.Tensor:
        """The inputs' part of a layer's gates. Shape: (inputs, 4 * size)"""
        cell = self.cells[layer]
        return dense(inputs, cell.weight_ih, cell.bias_ih + cell.bias_hh)

    def step(self, gates: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """One step of decoding, in place, from projected inputs. `states` has the shape (rows, layers, 2, size)."""
        for layer, cell in enumerate(self.cells):
            hidden, memory = states[:, layer].unbind(1)
            if layer:
                gates = self.project(states[:, layer - 1, 0], layer)
            _activate(gates.addmm_(hidden, cell.weight_hh.T), hidden, memory)
        return states


def take(rows: torch.Tensor, indices: np.ndarray) -> torch.Tensor:
    return rows.index_select(0, torch.as_tensor(indices, device=rows.device))


def _activate(gates: torch.Tensor, hidden: torch.Tensor, memory: torch.Tensor) -> None:
    """The LSTM's equations, in place. `memory` comes in as the parent's."""
    enter, forget, candidate, leave = gates.chunk(4, dim=1)
    candidate.mul_(2)
    gates.sigmoid_()
    candidate.mul_(2).sub_(1)  # tanh(x) = 2 sigmoid(2x) - 1, and one pass over all gates is the faster.
    memory.mul_(forget).addcmul_(enter, candidate)
    torch.mul(memory.tanh(), leave, out=hidden)


def _product(rows: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    if matrix.dtype == rows.dtype:
        return rows @ matrix
    return (padded(rows.to(matrix.dtype)) @ matrix)[: len(rows)].to(rows.dtype)


class _Recurrence(torch.autograd.Function):
    """One layer over states sorted by depth. Autograd would form the whole weight gradient anew at every depth."""

    @staticmethod
    def forward(
        ctx: Any, inputs: torch.Tensor, weight: torch.Tensor, parents: torch.Tensor, levels: list[tuple[int, int]]
    ) -> torch.Tensor:
        gates = inputs.clone()
        hidden, memory = (gates.new_zeros(len(gates), weight.size(1)) for _ in range(2))
        transposed = weight.to(product_dtype(weight)).T
        for start, end in levels:
            if start:
                gates[start:end] += _product(hidden.index_select(0, parents[start:end]), transposed)
                memory[start:end] = memory.index_select(0, parents[start:end])
            _activate(gates[start:end], hidden[start:end], memory[start:end])
        ctx.save_for_backward(gates, hidden, memory, transposed.T, parents)
        ctx.levels = levels
        return hidden

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple:
        gates, hidden, memory, weight, parents = ctx.saved_tensors
        roots = ctx.levels[0][1]
        enter, forget, candidate, leave = gates.chunk(4, dim=1)
        squashed = memory.tanh()
        hidden_by_memory = torch.addcmul(leave, hidden, squashed, value=-1)
        # Shape: (states, 4, size). First the slopes of the memory by three gates and of the output by the fourth.
        gate_grads = torch.addcmul(gates, gates, gates, value=-1).view(len(gates), 4, -1)
        gate_grads[:, 0] *= candidate
        gate_grads[:roots, 1] = 0
        gate_grads[roots:, 1] *= memory.index_select(0, parents[roots:])
        torch.addcmul(enter, enter * candidate, candidate, value=-1, out=gate_grads[:, 2])
        gate_grads[:, 3] *= squashed

        hidden_grads, memory_grads = grads[0].clone(), torch.zeros_like(memory)
        for start, end in reversed(ctx.levels):
            level = slice(start, end)
            memory_grad = memory_grads[level].addcmul_(hidden_grads[level], hidden_by_memory[level])
            gate_grads[level, :3] *= memory_grad[:, None]
            gate_grads[level, 3] *= hidden_grads[level]
            if start:
                hidden_grads.index_add_(0, parents[level], _product(gate_grads[level].flatten(1), weight))
                memory_grads.index_add_(0, parents[level], memory_grad * forget[level])
        gate_grads = gate_grads.flatten(1)
        left, right = (
            padded(m.to(weight.dtype)) for m in (gate_grads[roots:], hidden.index_select(0, parents[roots:]))
        )
        return gate_grads, (left.T @ right).to(gates.dtype), None, None
