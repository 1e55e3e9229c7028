"""The weights of the discriminative RNNG, and its loss (Lerner et al., "The RNNG architecture")."""

from collections.abc import Sequence
from typing import Optional

import numpy as np
import torch
from allennlp.common import FromParams, Lazy
from allennlp.common.checks import ConfigurationError

from clinical_ie.documents.trees import Tree
from clinical_ie.modules.rnng.composition import Composition
from clinical_ie.modules.rnng.dense import Dense
from clinical_ie.modules.rnng.forest_lstm import ForestLstm, take
from clinical_ie.modules.rnng.oracle import Oracle
from clinical_ie.modules.rnng.transitions import Transitions
from clinical_ie.nn.speed import ByteDropout


class RnngNetwork(torch.nn.Module, FromParams):
    """
    Scores the next action from the buffer (the text encoder's state at the next token), the stack LSTM and the LSTM
    over the actions so far. Illegal actions are masked before the softmax.

    size, num_layers: of both LSTMs.
    label_smoothing: the share of each target that is spread evenly over the legal actions.
    """

    def __init__(
        self,
        transitions: Transitions,
        input_dim: int,
        size: int,
        num_layers: int = 1,
        use_buffer: bool = True,
        use_stack: bool = True,
        use_history: bool = True,
        composition: Lazy[Composition] = Lazy(Composition),  # noqa: B008
        dropout: float = 0.0,
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__()
        if not (use_buffer or use_stack or use_history):
            raise ConfigurationError("the RNNG needs at least one of its buffer, stack and history")
        self.transitions, self.label_smoothing = transitions, label_smoothing
        self.from_buffer = Dense(input_dim, size) if use_buffer else None
        self.stack: Optional[ForestLstm] = None
        self.history: Optional[ForestLstm] = None
        if use_stack:
            self.stack = ForestLstm(size, num_layers, dropout)
            self.label_embeddings = torch.nn.Parameter(torch.randn(transitions.shift + 1, size) * 0.5)  # The root last.
            self.token_input = Dense(input_dim, size)
            self.composition = composition.construct(size=size)
            self.from_stack = Dense(size, size)
        if use_history:
            self.history = ForestLstm(size, num_layers, dropout)
            self.action_embeddings = torch.nn.Parameter(torch.randn(transitions.reduce + 2, size) * 0.5)  # Start last.
            self.from_history = Dense(size, size)
        self.output = Dense(size, len(transitions.actions))
        self.dropout = ByteDropout(dropout)

    def forward(self, tokens: torch.Tensor, trees: Sequence[Tree]) -> torch.Tensor:
        """The summed loss of trees that lie end to end over `tokens`, of shape (tokens, input_dim)."""
        oracle = Oracle(trees, self.transitions)
        tokens = self.dropout(tokens)
        parts = []
        if self.from_buffer is not None:
            parts.append(take(self.from_buffer(tokens), oracle.tokens))
        if self.stack is not None:
            table, rows = self._with_subtrees(self.stack_inputs(tokens), oracle)
            symbols, parents, depths = oracle.stack.arrays()
            parts.append(take(self.from_stack(self.stack(table, rows[symbols], parents, depths)), oracle.stack_states))
        if self.history is not None:
            states = self.history(self.action_embeddings, *oracle.history.arrays())
            parts.append(take(self.from_history(states), oracle.history_states))
        legal = torch.as_tensor(oracle.legal, device=tokens.device)
        # Shape: (steps, actions)
        scores = self.log_probabilities(parts, legal).masked_fill(~legal, 0)
        gold = scores.gather(1, torch.as_tensor(oracle.actions, device=tokens.device)[:, None]).sum()
        return -(1 - self.label_smoothing) * gold - self.label_smoothing * (scores.sum(1) / legal.sum(1)).sum()

    def stack_inputs(self, tokens: torch.Tensor) -> torch.Tensor:
        """The vectors of the labels, the root and the tokens."""
        return torch.cat([self.label_embeddings, self.token_input(tokens)])

    def log_probabilities(self, parts: list[torch.Tensor], legal: torch.Tensor) -> torch.Tensor:
        """`parts` are the projected states: their sum is one layer over their concatenation."""
        hidden = self.dropout(sum(parts[1:], parts[0]).relu())
        return self.output(hidden).masked_fill(~legal, -torch.inf).log_softmax(1)

    def _with_subtrees(self, table: torch.Tensor, oracle: Oracle) -> tuple[torch.Tensor, np.ndarray]:
        """Appends the subtrees, all of one height in one call. Also returns each symbol's row."""
        rows = np.arange(len(table) + len(oracle.subtrees))
        heights = np.array(oracle.heights)
        for height in np.unique(heights):
            numbers = np.flatnonzero(heights == height)
            members = [oracle.subtrees[number] for number in numbers]
            elements = take(table, rows[[symbol for symbols in members for symbol in symbols]])
            rows[oracle.first_subtree + numbers] = len(table) + np.arange(len(numbers))
            table = torch.cat([table, self.composition(elements, np.array(list(map(len, members))))])
        return table, rows
