"""Which actions the rules allow, for many partial trees at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinical_ie.documents.rules import Rules
from clinical_ie.documents.trees import REDUCE, ROOT, SHIFT

_UNLIMITED = np.iinfo(np.int32).max


class Transitions:
    """Numbers the actions: one for each label, then `shift`, then `reduce`."""

    def __init__(self, labels: Sequence[str], rules: Rules) -> None:
        self.rules = rules
        self.actions = [*labels, SHIFT, REDUCE]
        self.numbers = {action: number for number, action in enumerate(self.actions)}
        self.shift, self.reduce = len(labels), len(labels) + 1
        # Shape: (labels + 1, labels + 1). The last parent is the root, and the last child a token.
        limits = [[rules.limit(parent, child) for child in self.actions[:-1]] for parent in [*labels, ROOT]]
        self.limits = np.minimum(limits, _UNLIMITED).astype(np.int32)
        # The fewest levels that each child needs to reach a token.
        self.heights = np.array([np.inf] * len(labels) + [0])
        for _ in labels:
            self.heights[:-1] = 1 + np.where(self.limits[:-1] > 0, self.heights, np.inf).min(1)

    def start(self, rows: int, depth: int = 0) -> "OpenNodes":
        """Trees with only their root. Give `depth` if they will be led deeper than the rules allow."""
        levels = max(depth, self.rules.max_depth) + 1
        room = np.zeros((rows, levels, len(self.limits)), dtype=np.int32)
        room[:, 0] = self.limits[-1]
        return OpenNodes(self, room, np.zeros((rows, levels), bool), np.zeros(rows, np.int64), np.ones(rows, bool))


@dataclass
class OpenNodes:
    """The unclosed nodes of partial trees that have tokens left. After the last token, all that remains is to close."""

    transitions: Transitions
    # Shape: (rows, levels, labels + 1), how many more children of each kind a node may have.
    room: np.ndarray
    # Shape: (rows, levels), whether a node above this one can take the next token.
    can_return: np.ndarray
    # Shapes: (rows,), the level of the last open node, and whether it has no child yet.
    depth: np.ndarray
    is_empty: np.ndarray

    def select(self, rows: np.ndarray) -> "OpenNodes":
        return OpenNodes(
            self.transitions, self.room[rows], self.can_return[rows], self.depth[rows], self.is_empty[rows]
        )

    def legal(self) -> np.ndarray:
        """Shape: (rows, actions). Where the rules leave nothing, a shift is allowed: no token is ever dropped."""
        rows = np.arange(len(self.depth))
        can_reduce = self.can_return[rows, self.depth] & ~self.is_empty
        legal = np.concatenate([self._children(rows), can_reduce[:, None]], axis=1)
        legal[:, self.transitions.shift] |= ~legal.any(1)
        return legal

    def apply(self, actions: np.ndarray) -> None:
        grows = np.flatnonzero(actions != self.transitions.reduce)
        self.room[grows, self.depth[grows], actions[grows]] -= 1
        self.is_empty = actions < self.transitions.shift
        opens = np.flatnonzero(self.is_empty)
        if len(opens):
            depth = self.depth[opens]
            self.can_return[opens, depth + 1] = self.can_return[opens, depth] | self._children(opens).any(1)
            self.room[opens, depth + 1] = self.transitions.limits[actions[opens]]
        self.depth = self.depth + self.is_empty - (actions == self.transitions.reduce)

    def _children(self, rows: np.ndarray) -> np.ndarray:
        depth = self.depth[rows]
        levels_left = np.maximum(self.transitions.rules.max_depth - depth, 0)
        return (self.room[rows, depth] > 0) & (self.transitions.heights <= levels_left[:, None])
