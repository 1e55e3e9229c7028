"""
The links between drugs and their properties as a tree (Lerner et al., Figure 1), and back.

    [PRESCRIPTION
        [DRUG_AND_ATTRIBUTES [medication Aspirin ] [dosage 80 mg ] ] and [medication Plavix ] [frequency daily ] ]

A property belongs to the drugs in the smallest group around it. `CONTINUATION` holds the properties of a drug in an
earlier sentence. Drugs and properties are nodes in reading order, and are named by their index.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Optional
from urllib.parse import unquote

from clinical_ie.documents.record import Mention
from clinical_ie.documents.trees import RESERVED, Node
from clinical_ie.documents.words import normal_form

PRESCRIPTION, DRUG_AND_ATTRIBUTES, CONTINUATION = GROUPS = ("PRESCRIPTION", "DRUG_AND_ATTRIBUTES", "CONTINUATION")

# For each property, its drugs and the confidence of those links.
Owners = dict[int, tuple[frozenset[int], float]]

_CONJUNCTION = r"(?:, )?(?:and|et|plus|&|\+|/)"
_LAST_SEPARATOR, _SEPARATOR = re.compile(_CONJUNCTION), re.compile(rf"{_CONJUNCTION}|[,;]")
_RESPECTIVELY = ("respectively", "respectivement", "resp")
_LONGEST_LEAD_IN = 6
_START = attrgetter("start")


def label_of(mention: Mention, reserved: Sequence[str] = ()) -> str:
    """`type:label`, or the type alone. A type that could be mistaken for something else is percent-encoded."""
    kind = mention["type"].replace("%", "%25").replace(":", "%3A")
    if kind in (*RESERVED, *GROUPS, *reserved):
        kind = "".join(f"%{byte:02X}" for byte in kind.encode())
    return f"{kind}:{mention['label']}" if mention.get("label") else kind


def fields_of_label(label: str) -> dict[str, str]:
    """The inverse of `label_of`."""
    kind, _, name = label.partition(":")
    return {"type": unquote(kind), "label": name} if name else {"type": unquote(kind)}


@dataclass
class Leaves:
    """A document's `words`, the (start, end) of its `sentences`, and its drugs and properties."""

    words: Sequence[str]
    sentences: Sequence[tuple[int, int]]
    drugs: Sequence[Node]
    properties: Sequence[Node]
    # How many sentences after its drug a continuation may stand.
    reach: int = 3

    def owners(self, groups: Sequence[Node], sentence: int) -> Owners:
        """Reads the links of one sentence's properties from its groups."""
        owners: Owners = {}
        for group in sorted(groups, key=lambda node: (node.start - node.end, GROUPS.index(node.label))):
            drugs = within(self.drugs, group.start, group.end)
            shared = self._antecedent(sentence) if group.label == CONTINUATION and not drugs else frozenset(drugs)
            for index in within(self.properties, group.start, group.end):
                if len(drugs) > 1 and group.label != PRESCRIPTION:
                    before = bisect_left(self.drugs, self.properties[index].start, drugs[0], drugs.stop, key=_START)
                    shared = frozenset([max(before - 1, drugs[0])])
                owners[index] = shared, group.confidence
        for listed, values in self._parallel_lists(sentence):
            for rank, index in enumerate(values):
                # If the lists differ in length, nothing says whose dose is missing.
                owners[index] = frozenset(listed[rank : rank + 1] if len(listed) == len(values) else ()), 1.0
        return owners

    def groups(self, gold: dict[int, frozenset[int]], sentence: int) -> tuple[list[Node], set[int]]:
        """
        The inverse of `owners`: groups that give as many of the `gold` links as fit, nearest first, and the properties
        to leave out of the tree because it would give them a wrong drug.
        """
        properties = within(self.properties, *self.sentences[sentence])
        wanted = {index: gold[index] for index in properties if gold.get(index)}
        groups = self._fitting_groups(wanted, sentence)
        if groups is None:
            groups = []
            kept: dict[int, frozenset[int]] = {}
            for index in sorted(wanted, key=lambda index: self._distance(index, wanted[index])):
                if (larger := self._fitting_groups({**kept, index: wanted[index]}, sentence)) is not None:
                    groups, kept[index] = larger, wanted[index]
        read = self.owners(groups, sentence)
        return groups, {index for index, (drugs, _) in read.items() if not drugs <= gold.get(index, frozenset())}

    def _distance(self, index: int, drugs: frozenset[int]) -> int:
        return min(abs(self.drugs[drug].start - self.properties[index].start) for drug in drugs)

    def _fitting_groups(self, wanted: dict[int, frozenset[int]], sentence: int) -> Optional[list[Node]]:
        """The smallest groups for these links, or nothing if they cross each other or are read as other links."""
        in_order = {index: frozenset(drugs) for drugs, values in self._parallel_lists(sentence) for index in values}
        members = defaultdict(list)
        for index, drugs in wanted.items():
            members[in_order.get(index, drugs)].append(self.properties[index])
        groups: dict[frozenset[int], Node] = {}
        for drugs in sorted(members, key=len):
            nodes = members[drugs] + [node for inner, node in groups.items() if inner < drugs]
            if self.drugs[min(drugs)].start < self.sentences[sentence][0]:
                label, nodes = CONTINUATION, members[drugs]
            else:
                label = PRESCRIPTION if len(drugs) > 1 else DRUG_AND_ATTRIBUTES
                nodes += [self.drugs[drug] for drug in drugs]
            groups[drugs] = Node(label, min(node.start for node in nodes), max(node.end for node in nodes))
        found = in_opening_order(list(groups.values()))
        if not _nested(found, self.sentences[sentence][1]):
            return None
        read = self.owners(found, sentence)
        return found if all(read[index][0] == drugs for index, drugs in wanted.items()) else None

    def _antecedent(self, sentence: int) -> frozenset[int]:
        """The drug of the last sentence that names any. If it names several, a guess could misplace a dose."""
        for start, end in reversed(self.sentences[max(sentence - self.reach, 0) : sentence]):
            if drugs := within(self.drugs, start, end):
                names = {self._text(self.drugs[drug].start, self.drugs[drug].end) for drug in drugs}
                return frozenset(drugs[-1:] if len(names) == 1 else ())
        return frozenset()

    def _parallel_lists(self, sentence: int) -> Iterator[tuple[range, range]]:
        """A list of drugs, then a list of values of one type, as in `Aspirin and Plavix (80mg and 20 mg)`."""
        start, end = self.sentences[sentence]
        drugs = within(self.drugs, start, end)
        if len(drugs) < 2:
            return
        last_respectively = max((at for at in range(start, end) if self._text(at, at + 1) in _RESPECTIVELY), default=-1)
        drug_lists = {run[-1]: run for run in self._lists(self.drugs, drugs, by_label=False)}
        for values in self._lists(self.properties, within(self.properties, start, end), by_label=True):
            first, last = self.properties[values[0]], self.properties[values[-1]]
            listed = drug_lists.get(bisect_left(self.drugs, first.start, key=_START) - 1)
            if listed is None:
                continue
            gap = self.drugs[listed[-1]].end, first.start
            if last_respectively >= gap[0] and len(listed) == len(values):
                yield listed, values
            elif first.label == "dosage" and gap[1] - gap[0] <= _LONGEST_LEAD_IN:
                joined = _LAST_SEPARATOR.fullmatch(self._text(self.properties[values[-2]].end, last.start))
                bracketed = self._text(*gap) == "(" and self._text(last.end, last.end + 1) == ")"
                # `Aspirin and Tylenol 500 mg, two tablets` lists no doses in order.
                alike = self._text(first.end - 1, first.end) == self._text(last.end - 1, last.end)
                other_dose = any(self.properties[at].label == first.label for at in within(self.properties, *gap))
                alternating = "altern" in self._text(gap[0], min(last.end + 3, end))
                if (joined or (bracketed and alike)) and not other_dose and not alternating:
                    yield listed, values

    def _lists(self, nodes: Sequence[Node], indices: range, by_label: bool) -> Iterator[range]:
        """Runs of two or more nodes with only a comma or a conjunction between them."""
        first = indices.start
        for index in indices:
            node = nodes[index]
            if (
                index + 1 == indices.stop
                or (by_label and node.label != nodes[index + 1].label)
                or not _SEPARATOR.fullmatch(self._text(node.end, nodes[index + 1].start))
            ):
                if index > first:
                    yield range(first, index + 1)
                first = index + 1

    def _text(self, start: int, end: int) -> str:
        return " ".join(map(normal_form, self.words[start:end]))


def within(nodes: Sequence[Node], start: int, end: int) -> range:
    """The indices of the nodes, in reading order, that overlap these tokens."""
    first = bisect_right(nodes, start, key=_START)
    while first and nodes[first - 1].end > start:
        first -= 1
    return range(first, bisect_left(nodes, end, key=_START))


def in_opening_order(nodes: list[Node]) -> list[Node]:
    """Of nodes with one span, the outer kind of group comes first, and a leaf last."""
    rank = {label: index for index, label in enumerate(GROUPS)}
    return sorted(nodes, key=lambda node: (node.start, -node.end, rank.get(node.label, len(rank))))


def _nested(nodes: list[Node], limit: int) -> bool:
    ends = [limit]
    for node in nodes:
        while len(ends) > 1 and ends[-1] <= node.start:
            ends.pop()
        if node.end > ends[-1]:
            return False
        ends.append(node.end)
    return True
