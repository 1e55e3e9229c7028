"""The neural state of many partial parses, advanced one action at a time."""

import numpy as np
import torch

from clinical_ie.modules.rnng.forest_lstm import ForestLstm, take
from clinical_ie.modules.rnng.network import RnngNetwork


class _Pool:
    """Rows that are added and never changed, so that parses share them by number."""

    def __init__(self, rows: torch.Tensor) -> None:
        self.rows, self._used = rows, len(rows)

    def add(self, rows: torch.Tensor) -> np.ndarray:
        start, self._used = self._used, self._used + len(rows)
        if self._used > len(self.rows):
            larger = self.rows.new_empty(2 * self._used, *rows.shape[1:])
            larger[:start] = self.rows[:start]
            self.rows = larger
        self.rows[start : self._used] = rows
        return np.arange(start, self._used)


def _first_state(lstm: ForestLstm, gates: torch.Tensor) -> torch.Tensor:
    return lstm.step(gates[None].clone(), gates.new_zeros(1, len(lstm.cells), 2, lstm.size))


class Histories:
    """Parses that took the same actions share one state, in whichever sentence they are."""

    def __init__(self, network: RnngNetwork, lstm: ForestLstm, rows: int) -> None:
        self._network, self._lstm = network, lstm
        self._gates = lstm.project(network.action_embeddings)
        self._states = _first_state(lstm, self._gates[-1])
        self._numbers = np.zeros(rows, dtype=np.int64)

    def part(self) -> torch.Tensor:
        return take(self._network.from_history(self._states[:, -1, 0]), self._numbers)

    def advance(self, rows: np.ndarray, actions: np.ndarray, tokens: np.ndarray, depths: np.ndarray) -> None:
        """The new parses are these `rows`, each after its action, which it took at this token and depth."""
        pairs, self._numbers = np.unique(self._numbers[rows] * len(self._gates) + actions, return_inverse=True)
        before, last_actions = np.divmod(pairs, len(self._gates))
        self._states = self._lstm.step(take(self._gates, last_actions), take(self._states, before))


class Stacks:
    """A stack is a linked list of symbols, numbered as in `Oracle`, so a beam's copy of it costs nothing."""

    def __init__(self, network: RnngNetwork, lstm: ForestLstm, rows: int, tokens: torch.Tensor) -> None:
        self._network, self._lstm = network, lstm
        self._shift = network.transitions.shift
        self._vectors = _Pool(network.stack_inputs(tokens))
        self._gates = _Pool(lstm.project(self._vectors.rows))
        self._states = _first_state(lstm, self._gates.rows[self._shift]).expand(rows, -1, -1, -1)
        # For each item: its symbol, and the item below it.
        self._items = _Pool(torch.tensor([[self._shift, 0]]))
        self._tops = np.zeros(rows, dtype=np.int64)
        # Only a state under an open label is ever returned to. Shape: (rows, levels), its number in `_saved`.
        self._saved = _Pool(self._states[:0])
        self._returns = np.zeros((rows, network.transitions.rules.max_depth + 1), dtype=np.int64)

    def part(self) -> torch.Tensor:
        return self._network.from_stack(self._states[:, -1, 0])

    def advance(self, rows: np.ndarray, actions: np.ndarray, tokens: np.ndarray, depths: np.ndarray) -> None:
        """The new parses are these `rows`, each after its action, which it took at this token and depth."""
        states, below, self._returns = take(self._states, rows), self._tops[rows], self._returns[rows]
        symbols = np.where(actions == self._shift, self._shift + 1 + tokens, actions)
        opens, closes = np.flatnonzero(actions < self._shift), np.flatnonzero(actions > self._shift)
        if len(opens):
            self._returns[opens, depths[opens] + 1] = self._saved.add(take(states, opens))
        if len(closes):
            symbols[closes], below[closes] = self._compose(below[closes])
            states[closes] = take(self._saved.rows, self._returns[closes, depths[closes]])
        self._tops = self._items.add(torch.from_numpy(np.stack([symbols, below], axis=1)))
        self._states = self._lstm.step(take(self._gates.rows, symbols), states)

    def _compose(self, tops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pops each stack through its last label. Returns the subtrees' new symbols, and the items that remain."""
        items = self._items.rows.numpy()
        popped, popping = [], np.ones(len(tops), dtype=bool)
        while popping.any():
            symbols, below = items[tops].T
            popped.append(np.where(popping, symbols, -1))
            tops = np.where(popping, below, tops)
            popping &= symbols > self._shift
        # Shape: (stacks, most elements), padded on the left.
        members = np.stack(popped[::-1], axis=1)
        subtrees = self._network.composition(take(self._vectors.rows, members[members >= 0]), (members >= 0).sum(1))
        self._gates.add(self._lstm.project(subtrees))
        return self._vectors.add(subtrees), tops
