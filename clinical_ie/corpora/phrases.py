"""Labelled records, drawn from a grammar of the wordings that real visits hold too few of. See docs/data.md."""

import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Optional

from clinical_ie.documents.record import Mention, Record, mention_at, with_labels

_CHOICE = re.compile(r"\{([^{}]*)\}")
_RULE = re.compile(r"\$([a-z_]+)(\d?)")
_ENDED_RULE = re.compile(_RULE.pattern + r"\$")
_MARK = re.compile(r"@(?P<status>\w+) |(?P<speaker>[DP])>|\[(?P<tag>[\w/]+)(?P<owners><?>*) (?P<words>[^]]+)\]|.", re.S)
_SENTENCE_START = re.compile(r"(?:^|[.?] |\n)[a-z]")
_SPEAKERS = {"D": "doctor", "P": "patient"}
_SYMPTOM_STATUSES = {"experienced": "experienced", "not_experienced": "not_experienced", "other_symptom": "other"}
_EVENTS = ("start", "stop", "continue", "switch", "increase", "decrease", "start_stop")


def generate(count: int) -> Iterator[Record]:
    """Draws on `random`, which AllenNLP seeds, so that each epoch has new records and each run the same ones."""
    for number in range(count):
        yield {"id": f"phrases/{number}", **parse(expand("$record"))}


@cache
def _rules() -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for path in sorted((Path(__file__).parent / "grammar").glob("*.txt")):
        for paragraph in path.read_text(encoding="utf-8").split("\n\n"):
            if lines := [line for line in paragraph.splitlines() if not line.startswith("#")]:
                rules[lines[0].removesuffix(":")] = lines[1:]
    return rules


def expand(line: str) -> str:
    """Makes the choices of a line, then fills in its rules. A rule with a digit has the same words each time."""
    line, choices = _RULE.sub(r"\g<0>$", line), 1  # The second sign ends a name, whatever a choice puts after it.
    while choices:
        line, choices = _CHOICE.subn(lambda choice: random.choice(choice[1].split("|")), line)
    repeated: dict[str, str] = {}

    def fill(rule: re.Match) -> str:
        words = expand(random.choice(_rules()[rule[1]]))
        return repeated.setdefault(rule[0], words) if rule[2] else words

    return _ENDED_RULE.sub(fill, line)


def parse(marked: str) -> Record:
    """The record that an expanded line stands for."""
    speakers: list[Optional[str]] = [None]
    texts = [""]
    statuses: dict[str, str] = {}
    marks: list[tuple[re.Match, int, int, dict[str, str]]] = []
    for mark in _MARK.finditer(marked.replace("¶", "\n")):
        if status := mark["status"]:
            entity_type = "symptom" if status in _SYMPTOM_STATUSES else "medication"
            statuses = statuses | {entity_type: _SYMPTOM_STATUSES.get(status, status)}
        elif mark["speaker"]:
            if speakers[-1] == _SPEAKERS[mark["speaker"]]:
                texts[-1] += " "
            else:
                speakers.append(_SPEAKERS[mark["speaker"]])
                texts.append("")
        elif mark["tag"]:
            marks.append((mark, max(len(texts) - 2, 0), len(texts[-1]), statuses))
            texts[-1] += mark["words"]
        elif mark[0] != "&":
            texts[-1] = _append(texts[-1], mark[0])
    texts = [_SENTENCE_START.sub(lambda start: start[0].upper(), text) for text in texts]
    turns = [{"speaker": speaker, "text": text} for speaker, text in zip(speakers[1:], texts[1:])]
    record: Record = {"turns": turns} if turns else {"text": texts[0]}
    return with_labels(record, _entities(record, marks))


def _append(text: str, character: str) -> str:
    """Leaves out the spaces that empty choices leave behind."""
    if character == " " and text[-1:] in " \n":
        return text
    return (text.rstrip(" ") if character in ".,;" else text) + character


def _entities(record: Record, marks: list[tuple[re.Match, int, int, dict[str, str]]]) -> list[Mention]:
    # A group is an entity and those that `&` joins to it. A property is kept with the numbers of its groups.
    groups: list[list[Mention]] = []
    properties: list[tuple[Mention, range]] = []
    for mark, turn, start, statuses in marks:
        tag, located = mark["tag"], mention_at(record, turn, start, start + len(mark["words"]))
        if tag.startswith(("sym/", "drug_")):
            entity_type = "symptom" if tag.startswith("sym/") else "medication"
            if mark.string[mark.start() - 1] != "&":
                groups.append([])
            fields = {"type": entity_type, "label": tag, "status": statuses[entity_type], "properties": []}
            groups[-1].append(fields | located)
        else:
            ahead, behind = mark["owners"].count(">"), not mark["owners"].startswith(">")
            kind = {"type": "event", "label": tag} if tag in _EVENTS else {"type": tag}
            properties.append((kind | located, range(len(groups) - behind, len(groups) + ahead)))
    for prop, owners in properties:
        for entity in (entity for number in owners for entity in groups[number]):
            entity["properties"].append(prop)
    return [entity for group in groups for entity in group]
