"""Plain text: a note, or a conversation whose lines start with their speakers."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Optional

from clinical_ie.documents.record import InputError, Record
from clinical_ie.documents.speakers import role_of
from clinical_ie.documents.validation import MAX_TEXT_CHARACTERS
from clinical_ie.formats.base import InputFormat, Item
from clinical_ie.formats.decoding import read_text
from clinical_ie.formats.turns import CLOCK, is_speaker, seconds, speaker_name, turn

# Such a text goes to validation unparsed, to be refused.
_HOPELESS_LENGTH = 2 * MAX_TEXT_CHARACTERS
_SPACE = r"[^\S\r\n]{0,40}"
_NAME = r"[^\W\d_][\w'’.()-]{0,30}(?: [\w'’.()-]{1,30}){0,3}"
_LABEL = re.compile(
    rf"(?:\A\ufeff?|(?<=[\r\n\u2028])){_SPACE}(?:[\"“>•-]{_SPACE})?"
    rf"(?:[\[(]?(?P<before>{CLOCK})[\])]?[ \t-]{{1,4}})?\*{{0,2}}"
    rf"(?:\[ ?(?P<bracketed>{_NAME}) ?\]:?"
    rf"|(?P<name>{_NAME}?)\*{{0,2}}(?: ?[\[(](?P<after>{CLOCK})[\])])?{_SPACE}(?P<mark>[:：;](?!\d\d)))(?:\*\*)?"
)


class Utterance(NamedTuple):
    """`start` and `end` bound the words in the text as given."""

    speaker: Optional[str]
    start: int
    end: int
    time: Optional[float]


def utterances(text: str, accept: Callable[[str], bool]) -> list[Utterance]:
    """A line without an accepted label continues the utterance before it. Text above the first has no speaker."""
    found = [Utterance(None, 0, len(text), None)]
    for match in _LABEL.finditer(text):
        label = match["bracketed"] or match["name"]
        # `[laughs]` and `Well;` must not become speakers, however often they come.
        if accept(label) and (match["mark"] in (":", "：") or is_speaker(label)):
            clock = match["before"] or match["after"]
            found[-1] = found[-1]._replace(end=match.start())
            found.append(Utterance(label, match.end(), len(text), seconds(clock) if clock else None))
    return [utterance for utterance in found if text[utterance.start : utterance.end].strip()]


def label_counts(text: str) -> Counter[str]:
    matches = _LABEL.finditer(text)
    return Counter(match["bracketed"] or match["name"] for match in matches)


def speakers_among(labels: Counter[str]) -> set[str]:
    """Beside the labels that say what they are, a capitalized name that comes again is a speaker."""
    return {
        label
        for label, count in labels.items()
        if is_speaker(label) or count > 1 and all(word[0].isupper() for word in label.split())
    }


def conversation_in(text: str) -> Optional[list[Utterance]]:
    """
    None for a note, which may well have `Patient:` in its header, `P:` as its plan and `Mother:` in its history. In a
    conversation someone other than a relative speaks, and either most lines are spoken, or the speakers take turns
    and outnumber the headings.
    """
    labels = label_counts(text) if len(text) <= _HOPELESS_LENGTH else Counter()
    certain = Counter({label: count for label, count in labels.items() if is_speaker(label)})
    if all(role_of(label) == "other" for label in certain):
        return None
    speakers = speakers_among(labels)
    spoken = sum(labels[label] for label in speakers)
    voices = len({speaker_name(label) for label in speakers})
    lines = sum(1 for line in text.splitlines() if line.strip())
    takes_turns = spoken > voices > 1 and spoken > labels.total() - spoken
    # A list of fields, such as `Patient:`, `Drug:` and `Dose:` again and again, is no conversation either.
    if (2 * spoken > lines or takes_turns) and 3 * certain.total() > spoken:
        return utterances(text, speakers.__contains__)
    return None


def as_conversation(text: str, found: list[Utterance]) -> Record:
    return {"turns": [turn(speaker, text[start:end], time) for speaker, start, end, time in found]}


def record_of(text: str) -> Record:
    """A conversation if the text reads as one; otherwise a note with the text unchanged."""
    found = conversation_in(text)
    return {"text": text} if found is None else as_conversation(text, found)


@InputFormat.register("text")
class TextInput(InputFormat):
    extensions = (".txt", ".text")

    def read(self, path: Path, name: str) -> Iterator[Item]:
        yield str(path), {"id": name, **self._record(read_text(path, self.options.encoding), path)}

    def _record(self, text: str, path: Path) -> Record:
        return record_of(text)


@InputFormat.register("note")
class NoteInput(TextInput):
    """Never a conversation."""

    def _record(self, text: str, path: Path) -> Record:
        return {"text": text}


@InputFormat.register("transcript")
class TranscriptInput(TextInput):
    """Always a conversation, in which any name before a colon is a speaker."""

    def _record(self, text: str, path: Path) -> Record:
        if len(text) > _HOPELESS_LENGTH:
            return {"text": text}
        found = utterances(text, lambda label: is_speaker(label) or " " not in label or label.istitle())
        if not any(utterance.speaker for utterance in found):
            raise InputError(f"{path}: no line starts with a speaker, such as `Doctor:` or `[doctor]`")
        return as_conversation(text, found)
