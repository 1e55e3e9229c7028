"""WebVTT and SRT. Caption libraries drop a malformed cue, or the `< 5 mg` of a line, without a word; this does not."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

from clinical_ie.documents.record import InputError
from clinical_ie.formats.base import InputFormat, Item
from clinical_ie.formats.decoding import LINE_END, read_text
from clinical_ie.formats.text import label_counts, speakers_among, utterances
from clinical_ie.formats.turns import CLOCK, Turn, joined, seconds, turn

_TIMING = re.compile(rf"({CLOCK})\s{{0,9}}-->\s{{0,9}}({CLOCK})(?:\s.*)?")
_BROKEN_TIMING = re.compile(rf"\S{{0,14}}\d\s{{0,9}}-->\s{{0,9}}\S{{0,14}}\d:|{CLOCK}\s{{0,9}}(?:[-–—]{{1,3}}>|→)")
_COMMENT = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<[vV](?:\.[^\s<>]{1,80})?[ \t]([^<>\n]{1,200})>")
_MARKUP = re.compile(
    rf"</?(?:[bciuv]|ruby|rt|lang|font)(?:[. ][^<>\n]{{0,200}})?>|<{CLOCK}>|\{{\\[^{{}}\n]{{1,40}}\}}", re.IGNORECASE
)


@InputFormat.register("subtitles")
class SubtitleInput(InputFormat):
    """A speaker is a `<v Name>` tag, or a label as in plain text, and lasts until the next."""

    extensions = (".vtt", ".srt")

    def read(self, path: Path, name: str) -> Iterator[Item]:
        cues = _cues(read_text(path, self.options.encoding), path)
        labels = label_counts("\n".join(_plain(text) for _, _, text in cues))
        # Meeting software names the speaker of every cue, whatever the name looks like.
        all_named = len(cues) > 1 and all(label_counts(_plain(text)) for _, _, text in cues)
        speakers = set(labels) if all_named else speakers_among(labels)
        turns: list[Turn] = []
        speaker: Optional[str] = None
        for start, end, text in cues:
            opening, *voiced = _VOICE.split(text)
            plain = _plain(opening)
            parts = [
                (found.speaker, plain[found.start : found.end]) for found in utterances(plain, speakers.__contains__)
            ]
            for label, words in [*parts, *zip(map(html.unescape, voiced[::2]), map(_plain, voiced[1::2]))]:
                speaker = label or speaker
                turns.append(turn(speaker, words, start, end))
        yield str(path), {"id": name, "turns": joined(turns)}


def _plain(text: str) -> str:
    # Only whole references: `html.unescape` would also read the start of `R&D&micro` as one.
    return re.sub(r"&#?\w{1,8};", lambda reference: html.unescape(reference[0]), _MARKUP.sub("", text))


def _cues(content: str, path: Path) -> list[tuple[float, float, str]]:
    lines = [line.strip() for line in LINE_END.split(content)]
    is_vtt = content.lstrip()[:6].upper() == "WEBVTT"
    cues: list[tuple[float, float, list[str]]] = []
    in_comment = False
    for index, line in enumerate(lines):
        starts_block = index == 0 or not lines[index - 1]
        if timing := _TIMING.fullmatch(line):
            cues.append((seconds(timing[1]), seconds(timing[2]), []))
            in_comment = False
        elif not line or is_vtt and starts_block and _COMMENT.match(line):
            in_comment = bool(line)
        elif _BROKEN_TIMING.match(line):
            raise InputError(f"{path}, line {index + 1}: a cue's times must look like 00:01:02.500 --> 00:01:04.000")
        elif cues and not in_comment and not _is_cue_id(lines, index, is_vtt):
            cues[-1][2].append(line)
    if not cues and any(lines[is_vtt:]):
        raise InputError(f"{path}: no line gives a cue's times, such as 00:01:02.500 --> 00:01:04.000")
    return [(start, end, "\n".join(text)) for start, end, text in cues if text]


def _is_cue_id(lines: list[str], index: int, is_vtt: bool) -> bool:
    """The line above a cue's times, unless it is all that the cue before says."""
    if index + 1 < len(lines) and _TIMING.fullmatch(lines[index + 1]):
        if not lines[index - 1]:
            return is_vtt or lines[index].isdigit()
        return not is_vtt and lines[index].isdigit() and not _TIMING.fullmatch(lines[index - 1])
    # A file whose every line is followed by an empty one.
    spaced = lines[index + 1 : index + 3]
    follows_times = any(map(_TIMING.fullmatch, lines[max(index - 2, 0) : index]))
    if len(spaced) < 2 or spaced[0] or follows_times or lines[index - 1]:
        return False
    return lines[index].isdigit() and _TIMING.fullmatch(spaced[1]) is not None
