"""A plain RNNG: one sentence, one action at a time, with the weights of an `RnngNetwork` and none of its code."""

from collections import Counter
from typing import NamedTuple

import torch

from clinical_ie.documents.trees import REDUCE, ROOT, SHIFT


class State(NamedTuple):
    position: int
    # Pairs of an element's vector and the stack LSTM's state after it.
    stack: tuple
    history: list
    # For each open node, the root first: its label, its children's labels, and its place on the stack.
    unclosed: tuple
    actions: tuple = ()


def push(lstm, vector, state=None):
    new = []
    for layer, cell in enumerate(lstm.cells):
        new.append(cell(vector, state[layer] if state else None))
        vector = new[-1][0]
    return new


def compose(composition, label, children):
    if not hasattr(composition, "rightward"):
        return composition.output(label + sum(children)).tanh()
    ends = []
    for lstm, order in ((composition.rightward, children), (composition.leftward, children[::-1])):
        state = None
        for vector in (label, *order):
            state = push(lstm, vector, state)
        ends.append(state[-1][0])
    return composition.output(torch.cat(ends, dim=1)).tanh()


class Reference:
    """`tokens` are one sentence's encoder states, of shape (tokens, dim)."""

    def __init__(self, network, tokens):
        self.network, self.tokens = network, tokens.split(1)
        self.rules, self.names = network.transitions.rules, network.transitions.actions

    def start(self):
        network, stack, history = self.network, (), None
        if network.stack:
            stack = ((None, push(network.stack, network.label_embeddings[-1:])),)
        if network.history:
            history = push(network.history, network.action_embeddings[-1:])
        return State(0, stack, history, ((ROOT, (), 0),))

    def reaches_a_token(self, label, levels):
        return levels > 0 and (
            self.rules.limit(label, SHIFT) > 0
            or any(self.rules.limit(label, name) and self.reaches_a_token(name, levels - 1) for name in self.names[:-2])
        )

    def next_children(self, node, depth):
        label, children, _ = node
        counts = Counter(children)
        return [
            name
            for name in self.names[:-1]
            if counts[name] < self.rules.limit(label, name)
            and (name == SHIFT or self.reaches_a_token(name, self.rules.max_depth - depth))
        ]

    def legal(self, state):
        *above, node = state.unclosed
        legal = self.next_children(node, len(above))
        if node[1] and any(self.next_children(other, depth) for depth, other in enumerate(above)):
            legal.append(REDUCE)
        return legal or [SHIFT]

    def log_probabilities(self, state, legal):
        network, hidden = self.network, 0
        if network.from_buffer:
            hidden = hidden + network.from_buffer(self.tokens[state.position])
        if network.stack:
            hidden = hidden + network.from_stack(state.stack[-1][1][-1][0])
        if network.history:
            hidden = hidden + network.from_history(state.history[-1][0])
        return network.output(hidden.relu())[0, [self.names.index(name) for name in legal]].log_softmax(0)

    def after(self, state, action):
        network, number = self.network, self.names.index(action)
        position, stack, history, (*unclosed, (label, children, place)), actions = state
        if action != REDUCE:
            unclosed.append((label, (*children, action), place))
        if action not in (SHIFT, REDUCE):
            unclosed.append((action, (), len(stack)))
        if network.stack:
            if action == SHIFT:
                vector = network.token_input(self.tokens[position])
            elif action == REDUCE:
                opener, *members = (vector for vector, _ in stack[place:])
                stack, vector = stack[:place], compose(network.composition, opener, members)
            else:
                vector = network.label_embeddings[number : number + 1]
            stack = (*stack, (vector, push(network.stack, vector, stack[-1][1])))
        if network.history:
            history = push(network.history, network.action_embeddings[number : number + 1], history)
        return State(position + (action == SHIFT), stack, history, tuple(unclosed), (*actions, action))

    def loss(self, actions):
        state, loss, smoothing = self.start(), 0, self.network.label_smoothing
        for action in actions:
            if state.position == len(self.tokens):
                break  # After the last token, closing is certain.
            legal = list(dict.fromkeys([action, *self.legal(state)]))
            scores = self.log_probabilities(state, legal)
            loss = loss - (1 - smoothing) * scores[0] - smoothing * scores.mean()
            state = self.after(state, action)
        return loss

    @torch.no_grad()
    def beam_search(self, beam_size):
        """The best parse's score and actions."""
        beam, finished = [(0.0, self.start())], []
        while beam:
            candidates = []
            for score, state in beam:
                legal = self.legal(state)
                gains = self.log_probabilities(state, legal).tolist()
                candidates += [(score + gain, state, action) for gain, action in zip(gains, legal)]
            candidates.sort(key=lambda candidate: -candidate[0])
            beam = []
            for score, state, action in candidates[:beam_size]:
                state = self.after(state, action)
                (finished if state.position == len(self.tokens) else beam).append((score, state))
        score, state = max(finished, key=lambda parse: parse[0])
        return score, [*state.actions, *[REDUCE] * (len(state.unclosed) - 1)]
