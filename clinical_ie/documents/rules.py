"""Task-specific transition rules (Lerner et al., "Modifications to the RNNG")."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from clinical_ie.documents.record import InputError
from clinical_ie.documents.trees import REDUCE, ROOT, SHIFT, Node, Tree, families

# A parent's label and depth, a child's label or `SHIFT`, and how many of these the parent has.
Observation = tuple[str, int, str, int]

MAX_DEPTH = 100


def observations(tree: Tree) -> Iterator[Observation]:
    for node, depth, children in families(tree):
        for child, count in Counter(children).items():
            yield node.label, depth, child, count


@dataclass
class Rules:
    """`limits[parent][child]` is the most children of that label, or of tokens for `SHIFT`; `None` is no limit."""

    limits: dict[str, dict[str, Optional[int]]]
    max_depth: int

    @classmethod
    def induce(cls, observed: Iterable[Observation], slack: float = 2.0) -> "Rules":
        """
        Allows the children that were seen. What was never repeated stays single, and other maxima grow by `slack`,
        since new text has longer lists. A root with tokens or repeats has no maximum: it holds a whole sentence.
        """
        most: dict[str, Counter[str]] = defaultdict(Counter, {ROOT: Counter()})
        max_depth = 0
        for parent, depth, child, count in observed:
            most[parent][child] = max(most[parent][child], count)
            max_depth = max(max_depth, depth)
        limits: dict[str, dict[str, Optional[int]]] = {
            parent: {child: 1 if n == 1 and child != SHIFT else math.ceil(n * slack) for child, n in counts.items()}
            for parent, counts in most.items()
        }
        if SHIFT in most[ROOT] or max(most[ROOT].values(), default=0) > 1:
            limits[ROOT] = dict.fromkeys([*most[ROOT], SHIFT])
        return cls(limits, max_depth)

    def unrestricted(self) -> "Rules":
        """Any label under any other, down to the same depth."""
        children = [SHIFT, *(label for label in self.limits if label != ROOT)]
        return Rules({parent: dict.fromkeys(children) for parent in self.limits}, self.max_depth)

    def limit(self, parent: str, child: str) -> float:
        limit = self.limits.get(parent, {}).get(child, 0)
        return math.inf if limit is None else limit

    def violations(self, tree: Tree) -> Iterator[tuple[Node, str]]:
        """Each node that breaks a rule, with the reason."""
        for node, depth, children in families(tree):
            if depth == self.max_depth + 1:
                yield node, f"{node.label} is at depth {depth}, and the limit is {self.max_depth}"
            for child, count in Counter(children).items():
                if count > (limit := self.limit(node.label, child)):
                    name = "tokens of its own" if child == SHIFT else child
                    yield node, f"{node.label} has {count} {name}, and the limit is {limit}"

    def save(self, path: Path) -> None:
        nodes = {
            parent: {
                "max_shifts": limits.get(SHIFT, 0),
                "children": {child: limit for child, limit in sorted(limits.items()) if child != SHIFT},
            }
            for parent, limits in sorted(self.limits.items())
        }
        text = json.dumps({"max_depth": self.max_depth, "nodes": nodes}, indent=2, ensure_ascii=False)
        path.write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Rules":
        try:
            return cls._from_json(json.loads(path.read_bytes(), object_pairs_hook=_without_repeats))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not a file of rules: {error}") from None

    @classmethod
    def _from_json(cls, content: Any) -> "Rules":
        max_depth, nodes = _fields(content, "the file", "max_depth", "nodes")
        if type(max_depth) is not int or not 0 <= max_depth <= MAX_DEPTH:
            raise ValueError(f"max_depth must be a whole number from 0 to {MAX_DEPTH}")
        if not isinstance(nodes, dict) or ROOT not in nodes:
            raise ValueError(f"nodes must be an object that has {ROOT}")
        limits = {}
        for parent, node in nodes.items():
            max_shifts, children = _fields(node, parent, "max_shifts", "children")
            if not isinstance(children, dict):
                raise ValueError(f"the children of {parent} must be an object")
            for child in children:
                if child not in nodes or child in (ROOT, SHIFT, REDUCE):
                    raise ValueError(f"{child}, a child of {parent}, is not a label under nodes")
            limits[parent] = {**children, SHIFT: max_shifts}
            if not all(limit is None or (type(limit) is int and limit >= 0) for limit in limits[parent].values()):
                raise ValueError(f"each limit of {parent} must be a whole number from 0, or null for none")
        return cls(limits, max_depth)


def _fields(value: Any, name: str, *keys: str) -> list[Any]:
    if not isinstance(value, dict) or set(value) != set(keys):
        raise ValueError(f"{name} must be an object with just {' and '.join(keys)}")
    return [value[key] for key in keys]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{key} is given twice")
    return dict(pairs)
