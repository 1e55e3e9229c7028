"""Trees over tokens, the parser's actions that build them, and their bracketed text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from clinical_ie.documents.record import InputError

ROOT, SHIFT, REDUCE = "ROOT", "SHIFT", "REDUCE"
RESERVED = (ROOT, SHIFT, REDUCE)


class Node(NamedTuple):
    """A constituent over the tokens `start` to `end`, half-open and never empty."""

    label: str
    start: int
    end: int
    confidence: float = 1.0


class Tree(NamedTuple):
    """The tokens `start` to `end` under an implicit root. `nodes` are in the order in which they open."""

    start: int
    end: int
    nodes: tuple[Node, ...] = ()

    def moved(self, offset: int) -> "Tree":
        nodes = tuple(Node(label, start + offset, end + offset, sure) for label, start, end, sure in self.nodes)
        return Tree(self.start + offset, self.end + offset, nodes)


def actions_of(tree: Tree) -> list[str]:
    """The oracle: a label opens a node, `SHIFT` takes a token, and `REDUCE` closes the last open node."""
    actions: list[str] = []
    position = tree.start
    ends: list[int] = []
    for label, start, end, _ in (*tree.nodes, Node(ROOT, tree.end, tree.end)):
        while ends and ends[-1] <= start:
            actions += [SHIFT] * (ends[-1] - position) + [REDUCE]
            position = ends.pop()
        actions += [SHIFT] * (start - position) + [label]
        position = start
        ends.append(end)
    return actions[:-1]


def tree_of(steps: Iterable[tuple[str, float]], start: int = 0) -> Tree:
    """
    The inverse of `actions_of`, from actions and their probabilities. Nodes still open at the end close there. A
    node's confidence is the product over the actions that open it, shift its own tokens and close it.
    """
    nodes: list[list] = []
    unclosed: list[list] = []
    position = start
    for action, probability in steps:
        if action == SHIFT:
            position += 1
        elif action != REDUCE:
            nodes.append([action, position, None, 1.0])
            unclosed.append(nodes[-1])
        if unclosed:
            unclosed[-1][3] *= probability
        if action == REDUCE:
            unclosed.pop()[2] = position
    return Tree(start, position, tuple(Node(label, low, high or position, sure) for label, low, high, sure in nodes))


def families(tree: Tree) -> Iterator[tuple[Node, int, list[str]]]:
    """Each node, the root last, with its depth and its children: their labels, and `SHIFT` for each token."""
    nodes = iter(tree.nodes)
    unclosed: list[tuple[Node, int, list[str]]] = [(Node(ROOT, tree.start, tree.end), 0, [])]
    for action in actions_of(tree):
        if action == REDUCE:
            yield unclosed.pop()
            continue
        unclosed[-1][2].append(action)
        if action != SHIFT:
            unclosed.append((next(nodes), len(unclosed), []))
    yield unclosed.pop()


def parse_brackets(text: str, origin: str = "") -> tuple[list[str], Tree]:
    """Reads the words and the tree of `[LABEL word [LABEL word ] ]`, in which spaces part all items."""
    words: list[str] = []
    actions: list[str] = []
    depth = 0
    for item in text.split():
        if item == "]":
            if not depth or actions[-1] not in (SHIFT, REDUCE):
                raise InputError(f"{origin}: a `]` closes nothing, or closes a node without words")
            actions.append(REDUCE)
            depth -= 1
        elif item.startswith("[") and len(item) > 1:
            if item[1:] in RESERVED:
                raise InputError(f"{origin}: {', '.join(RESERVED)} are reserved, and cannot be labels")
            actions.append(item[1:])
            depth += 1
        else:
            actions.append(SHIFT)
            words.append(item)
    if depth:
        raise InputError(f"{origin}: {depth} nodes are never closed; a `]` needs a space before it")
    return words, tree_of((action, 1.0) for action in actions)


def format_brackets(words: Sequence[str], tree: Tree) -> str:
    remaining = iter(words[tree.start : tree.end])
    return " ".join(
        next(remaining) if action == SHIFT else "]" if action == REDUCE else f"[{action}" for action in actions_of(tree)
    )
