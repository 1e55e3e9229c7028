"""The syntax of brat's `.ann` files, with no knowledge of what the labels mean."""

import re
from dataclasses import dataclass, field

from clinical_ie.documents.record import InputError
from clinical_ie.formats.decoding import LINE_END

_SPAN = re.compile(r"(T\S*)\s+(\S+) (\d{1,9} \d{1,9}(?:; ?\d{1,9} \d{1,9})*)(?:\t(.*)|\s*)")


@dataclass(eq=False)
class Span:
    """Attribute names are in lower case, and one that is only switched on has the value `true`."""

    type: str
    fragments: list[list[int]]
    text: str
    origin: str
    attributes: dict[str, str] = field(default_factory=dict)

    def stands_in(self, text: str, shift: int = 0) -> bool:
        """Tools disagree on the white space in a span's text, so it is not compared."""
        pieces = "".join(text[start - shift : end - shift] for start, end in self.fragments)
        inside = shift <= self.fragments[0][0] and self.fragments[-1][1] - shift <= len(text)
        return inside and "".join(pieces.split()) == "".join(self.text.split())


@dataclass
class Relation:
    """An `R` line or an event's argument has two members. A `*` line has any number."""

    type: str
    members: list[Span]
    origin: str


def parse(content: str, source: str) -> tuple[list[Span], list[Relation]]:
    """An event stands for its trigger: its attributes go to that span, and each argument becomes a relation to it."""
    spans: dict[str, Span] = {}
    triggers: dict[str, str] = {}
    others: list[tuple[str, str, list[str]]] = []
    for number, line in enumerate(LINE_END.split(content), start=1):
        origin, line = f"{source}, line {number}", line.lstrip()
        if not line or line[0] in "#N":  # Comments and normalizations.
            continue
        name, *words = line.split()
        if name in spans or name in triggers:
            raise InputError(f"{origin}: its id is used twice")
        if match := _SPAN.fullmatch(line):
            fragments = sorted([int(edge) for edge in piece.split()] for piece in match[3].split(";"))
            spans[name] = Span(match[2], fragments, match[4] or "", origin)
        elif name[0] == "E" and words:
            triggers[name] = _target(words[0])
            others += [(origin, "R", [word.partition(":")[0], word, name]) for word in words[1:]]
        elif name[0] in "R*" and len(words) > 2 or name[0] in "AM" and len(words) > 1:
            others.append((origin, name[0], words))
        else:
            raise InputError(f"{origin}: not a line of brat's standoff format")

    def span_of(reference: str, origin: str) -> Span:
        name = _target(reference)
        if triggers.get(name, name) not in spans:
            raise InputError(f"{origin}: it refers to an id that is no span or event of this file")
        return spans[triggers.get(name, name)]

    relations = []
    for origin, kind, (name, *words) in others:
        if kind in "R*":
            relations.append(Relation(name, [span_of(word, origin) for word in words], origin))
        elif not words[0].startswith("R"):  # An attribute of a relation has no place in a record.
            span_of(words[0], origin).attributes[name.lower()] = " ".join(words[1:]) or "true"
    return list(spans.values()), relations


def _target(argument: str) -> str:
    return argument.rpartition(":")[2]
