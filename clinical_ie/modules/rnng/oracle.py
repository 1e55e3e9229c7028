"""All that the parser will compute for a batch of known trees, laid out in advance."""

from collections.abc import Sequence

import numpy as np

from clinical_ie.documents.trees import REDUCE, Tree, actions_of
from clinical_ie.modules.rnng.forest_lstm import NO_PARENT, Forest
from clinical_ie.modules.rnng.transitions import Transitions


class Oracle:
    """
    The trees lie end to end over the tokens. What goes on the stack is a symbol: first the labels and the root, then
    the tokens, then the subtrees. The actions after a sentence's last token are forced, so they are left out.

    subtrees: each one's symbols, its label first. `heights` counts the levels of subtrees in each.
    stack, history: the states of the two LSTMs.
    tokens, stack_states, history_states, actions, legal: for each step, what the parser sees and what it should do.
    """

    def __init__(self, trees: Sequence[Tree], transitions: Transitions) -> None:
        self._transitions = transitions
        self._first_token = transitions.shift + 1
        self.first_subtree = self._first_token + sum(tree.end - tree.start for tree in trees)
        self.subtrees: list[list[int]] = []
        self.heights: list[int] = []
        self.stack, self.history = Forest(), Forest()
        self._steps: list[tuple[int, int, int, int]] = []
        self._depth = 0
        lengths = np.array([self._follow(tree) for tree in trees])
        self.tokens, self.stack_states, self.history_states, self.actions = np.array(self._steps).T.copy()
        self.legal = self._legal(lengths)

    def _follow(self, tree: Tree) -> int:
        """Adds the steps of one tree, and returns their number."""
        names = actions_of(tree)
        while names[-1] == REDUCE:
            names.pop()
        shift, reduce = self._transitions.shift, self._transitions.reduce
        token, top, past = tree.start, self.stack.add(NO_PARENT, shift), self.history.add(NO_PARENT, reduce + 1)
        # For each open node: the stack's state before it, its symbols, and the heights of its subtrees.
        unclosed: list[tuple[int, list[int], list[int]]] = [(NO_PARENT, [], [])]
        for step, name in enumerate(names, start=1):
            symbol = action = self._transitions.numbers[name]
            self._steps.append((token, top, past, action))
            if step == len(names):
                break
            if action == shift:
                symbol, token = self._first_token + token, token + 1
            elif action == reduce:
                top, symbols, heights = unclosed.pop()
                symbol = self.first_subtree + len(self.subtrees)
                self.subtrees.append(symbols)
                self.heights.append(max(heights, default=0) + 1)
                unclosed[-1][2].append(self.heights[-1])
            else:
                self._depth = max(self._depth, len(unclosed))
                unclosed.append((top, [], []))
            unclosed[-1][1].append(symbol)
            top, past = self.stack.add(top, symbol), self.history.add(past, action)
        return len(names)

    def _legal(self, lengths: np.ndarray) -> np.ndarray:
        """Shape: (steps, actions). The oracle's own action counts as legal, even where it breaks a rule."""
        legal = np.empty((len(self.actions), len(self._transitions.actions)), dtype=bool)
        ends = lengths.cumsum()
        steps, nodes = ends - lengths, self._transitions.start(len(lengths), self._depth)
        while len(steps):
            legal[steps] = nodes.legal()
            nodes.apply(self.actions[steps])
            steps = steps + 1
            if not (going := steps < ends).all():
                steps, ends, nodes = steps[going], ends[going], nodes.select(going)
        legal[np.arange(len(legal)), self.actions] = True
        return legal
