"""
Beam search over actions, for a whole batch of sentences. At each step a sentence keeps its `beam_size` best
continuations; one that has shifted the last token is finished, and the best finished parse wins.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Optional, Union

import numpy as np
import torch

from clinical_ie.documents.trees import Tree, tree_of
from clinical_ie.modules.rnng.forest_lstm import take
from clinical_ie.modules.rnng.network import RnngNetwork
from clinical_ie.modules.rnng.parser_states import Histories, Stacks

_ROUNDING = 1e-3


class Parse(NamedTuple):
    """A tree from token 0, and its log-probability."""

    tree: Tree
    score: float


@torch.no_grad()
def beam_search(network: RnngNetwork, tokens: torch.Tensor, lengths: Sequence[int], beam_size: int) -> list[Parse]:
    """
    Parses sentences of these lengths that lie end to end in `tokens`. The result is plain beam search's, for less work,
    because a score only falls. A greedy parse that ends above every alternative it passed over leads any beam from
    start to end. For the other sentences, a parse that falls below the greedy score cannot displace one above it, and
    is dropped. Only if none stays above it is the full search run.
    """
    sizes = np.array(lengths)
    starts = sizes.cumsum() - sizes

    def search(sentences: np.ndarray, width: int, floors: Union[float, np.ndarray]) -> _Search:
        places = np.concatenate([np.arange(starts[at], starts[at] + sizes[at]) for at in sentences])
        return _Search(network, take(tokens, places), sizes[sentences], width, floors)

    greedy = _Search(network, tokens, sizes, 1, -np.inf)
    parses = greedy.parses()
    unsure = np.flatnonzero((greedy.best <= greedy.passed_over) & (beam_size > 1))
    for floored in (True, False):
        if len(unsure):
            found = search(unsure, beam_size, greedy.best[unsure] - _ROUNDING if floored else -np.inf).parses()
            for sentence, parse in zip(unsure, found):
                parses[sentence] = parse
            unsure = unsure[[parse is None for parse in found]]
    if None in parses:
        raise FloatingPointError("the parser's scores are not numbers: its training has diverged")
    return [parse for parse in parses if parse is not None]


class _Search:
    """One search, which drops whatever scores below its sentence's floor. Rows are partial parses, by sentence."""

    def __init__(
        self,
        network: RnngNetwork,
        tokens: torch.Tensor,
        lengths: np.ndarray,
        width: int,
        floors: Union[float, np.ndarray],
    ) -> None:
        self._network, self._width = network, width
        # For each sentence: the score to beat, and the best one that found no place in the beam.
        self.best = np.zeros(len(lengths)) + floors
        self.passed_over = np.full(len(lengths), -np.inf)
        # For each action taken: the number of the one before it, itself, and its log-probability.
        self._trail: list[tuple[int, int, float]] = []
        self._last_steps = np.full(len(lengths), -1)
        self._run(tokens, lengths)

    def _run(self, tokens: torch.Tensor, lengths: np.ndarray) -> None:
        network, count = self._network, len(lengths)
        buffer = None if network.from_buffer is None else network.from_buffer(tokens)
        memories: list[Union[Stacks, Histories]] = []
        if network.stack is not None:
            memories.append(Stacks(network, network.stack, count, tokens))
        if network.history is not None:
            memories.append(Histories(network, network.history, count))
        ends, nodes = lengths.cumsum(), network.transitions.start(count)
        sentences, positions, scores, steps = np.arange(count), ends - lengths, np.zeros(count), np.full(count, -1)
        while True:
            parts = [memory.part() for memory in memories] + ([] if buffer is None else [take(buffer, positions)])
            legal = torch.as_tensor(nodes.legal(), device=tokens.device)
            gains = network.log_probabilities(parts, legal).cpu().numpy()
            rows, actions, scores = self._best_continuations(scores[:, None] + gains, sentences)
            first_step = len(self._trail)
            self._trail += zip(steps[rows].tolist(), actions.tolist(), gains[rows, actions].tolist())
            sentences, steps = sentences[rows], first_step + np.arange(len(rows))
            positions, shifted = positions[rows], actions == network.transitions.shift

            finished = np.flatnonzero(positions + shifted == ends[sentences])
            winners = finished[np.unique(sentences[finished], return_index=True)[1]]
            self.best[sentences[winners]], self._last_steps[sentences[winners]] = scores[winners], steps[winners]
            going = scores > self.best[sentences]
            if not going.any():
                return
            rows, actions, sentences, scores, steps = (a[going] for a in (rows, actions, sentences, scores, steps))
            nodes = nodes.select(rows)
            for memory in memories:
                memory.advance(rows, actions, positions[going], nodes.depth)
            nodes.apply(actions)
            positions = (positions + shifted)[going]

    def _best_continuations(self, totals: np.ndarray, sentences: np.ndarray) -> tuple[np.ndarray, ...]:
        """The rows, actions and scores that stay in the beam, by sentence and then best first."""
        if self._width == 1:
            rows, actions = np.arange(len(totals)), totals.argmax(1)
            scores = totals[rows, actions]
            totals[rows, actions] = -np.inf
            self.passed_over[sentences] = np.maximum(self.passed_over[sentences], totals.max(1))
            sound = np.isfinite(scores)
            return rows[sound], actions[sound], scores[sound]
        rows, actions = np.nonzero(totals > self.best[sentences, None])
        scores, owners = totals[rows, actions], sentences[rows]
        ranks = np.arange(len(rows)) - np.searchsorted(owners, owners)
        kept = np.lexsort((-scores, owners))[ranks < self._width]
        return rows[kept], actions[kept], scores[kept]

    def parses(self) -> list[Optional[Parse]]:
        """Each sentence's best parse, if one finished above its floor."""
        names = self._network.transitions.actions
        parses: list[Optional[Parse]] = []
        for step, score in zip(self._last_steps.tolist(), self.best.tolist()):
            path = []
            while step >= 0:
                step, action, gain = self._trail[step]
                path.append((names[action], math.exp(gain)))
            parses.append(Parse(tree_of(reversed(path)), score) if path else None)
        return parses
