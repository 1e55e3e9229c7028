"""Praat's TextGrid, long or short. Both are one sequence of numbers, strings and flags; all else is comment."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Optional

from clinical_ie.documents.record import InputError
from clinical_ie.documents.speakers import role_of
from clinical_ie.formats.base import InputFormat, Item
from clinical_ie.formats.decoding import read_text
from clinical_ie.formats.turns import Turn, is_speaker, turn

_TOKEN = re.compile(r'(?P<string>(?:"[^"]*")+)|![^\r\n]*|\[[^\[\]\r\n]{0,20}\]|(?P<word>[^\s"=\[]+)')
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][-+]?\d{1,2})?")
_TAG = re.compile(r"</?[A-Za-z][\w-]{0,40} ?/?>")
_SPEAKER_SUFFIX = re.compile(r"[_. -]((?:(?i:speaker)[_ -]?\d{1,3})|[^\W\d_]{1,20})$")


@InputFormat.register("textgrid")
class TextGridInput(InputFormat):
    """
    An interval with words is a turn, and its tier's name is the speaker. `visit_doctor.TextGrid` and
    `visit_patient.TextGrid` merge into `visit` by start time, the doctor first on a tie. Tags such as `<UNSURE>` go.
    """

    extensions = (".textgrid",)

    def document_name(self, name: str) -> str:
        return _split(name)[0]

    def read_together(self, paths: list[Path], name: str) -> Iterator[Item]:
        turns = []
        for path in dict.fromkeys(paths):
            tiers = _tiers(read_text(path, self.options.encoding), path)
            named = _split(path.stem)[1]
            for tier, intervals in tiers:
                speaker = named if named and (len(tiers) == 1 or not is_speaker(tier)) else tier
                turns += [turn(speaker, _TAG.sub("", text), start, end) for start, end, text in intervals]
        yield str(paths[0]), {"id": name, "turns": sorted((turn for turn in turns if turn["text"]), key=_order)}


def _order(turn: Turn) -> tuple[float, bool]:
    return turn["start_time"], role_of(turn.get("speaker")) != "doctor"


def _split(name: str) -> tuple[str, Optional[str]]:
    """Into the recording and the speaker. `visit_d` may be the fourth visit, so one letter is no speaker here."""
    match = _SPEAKER_SUFFIX.search(name)
    if match and match.start() and len(match[1]) > 1 and is_speaker(match[1]):
        return name[: match.start()], match[1]
    return name, None


def _tokens(content: str) -> Iterator[Any]:
    for match in _TOKEN.finditer(content):
        if match["string"]:
            yield match["string"][1:-1].replace('""', '"')
        elif match["word"] and _NUMBER.fullmatch(match["word"]):
            yield float(match["word"])


def _tiers(content: str, path: Path) -> list[tuple[str, list[tuple[float, float, str]]]]:
    tokens = _tokens(content)

    def take(*kinds: type) -> list[Any]:
        values = [next(tokens, None) for _ in kinds]
        if not all(map(isinstance, values, kinds)):
            raise InputError(f"{path}: the TextGrid is cut short or damaged, or is not saved as a text file")
        return values

    *_, tier_count = take(str, str, float, float, float)
    tiers = []
    for _ in range(int(tier_count)):
        kind, name, _, _, size = take(str, str, float, float, float)
        if kind.lower() == "intervaltier":
            tiers.append((name, [tuple(take(float, float, str)) for _ in range(int(size))]))
        else:
            points = [take(float, str) for _ in range(int(size))]
            tiers.append((name, [(time, time, text) for time, text in points]))
    if next(tokens, None) is not None:
        raise InputError(f"{path}: the TextGrid has more tiers or intervals than it declares")
    return tiers
