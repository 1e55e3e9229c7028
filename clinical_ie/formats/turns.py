"""What the transcript formats share: speakers' labels, times, and the way from utterances to turns."""

import re
from collections.abc import Iterable
from typing import Any, Optional

from clinical_ie.documents.speakers import role_of

Turn = dict[str, Any]

CLOCK = r"\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,6})?"

_NUMBERED = re.compile(r"(?i:speaker|spk|locuteur)[ _-]?(?:\d+|[A-Z])")
# In capitals and without a stop, `MS Contin` and `MR Brain` are no people.
_TITLED = re.compile(r"(?:(?i:dre?|mrs?|ms)\. ?|(?:Dre?|DR|Mrs?|Ms|Mme|(?i:doctor|docteur|nurse)) (?=[A-Z]))[\w'’. -]+")
_ROLE = re.compile(r"(\w+)(?: \d+)?\.?|.*\((\w+)\)|(?i:(family) member|(patient)['’]s \w+)")
_FINISHED = re.compile(r"[.?!…][\"'”»)]?$")


def is_speaker(label: str) -> bool:
    """`Doctor`, `guest_2`, `Dr. Lee`, `Ann (nurse)` and `SPEAKER_00` are; `Plan` and `Family history` are not."""
    if _NUMBERED.fullmatch(label) or _TITLED.fullmatch(label):
        return True
    match = _ROLE.fullmatch(label)
    return match is not None and role_of(match[match.lastindex or 0]) != "unknown"


def speaker_name(label: str) -> str:
    name = " ".join(label.lower().split())
    return {"d": "doctor", "p": "patient"}.get(name, name)


def seconds(clock: str) -> float:
    """From `1:02:03.5`, `02:03,5` or `123.5`."""
    parts = reversed(clock.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**power for power, part in enumerate(parts)), 6)


def turn(speaker: Optional[str], text: str, start_time: Any = None, end_time: Any = None) -> Turn:
    """White space is collapsed, and what is not known is left out."""
    fields = {
        "speaker": speaker_name(speaker or "") or None,
        "text": " ".join(text.split()),
        "start_time": start_time,
        "end_time": end_time,
    }
    return {key: value for key, value in fields.items() if value is not None}


def joined(cues: Iterable[Turn]) -> list[Turn]:
    """
    Captions are cut to fit a screen, but a mention cannot cross turns. So a cue that goes on with its speaker's
    unfinished sentence joins the turn before it.
    """
    groups: list[list[Turn]] = []
    for cue in cues:
        if not cue["text"]:
            continue
        last = groups[-1][-1] if groups else None
        if last and last.get("speaker") == cue.get("speaker") and not _FINISHED.search(last["text"][-2:]):
            groups[-1].append(cue)
        else:
            groups.append([cue])
    return [
        turn(g[0].get("speaker"), " ".join(cue["text"] for cue in g), g[0].get("start_time"), g[-1].get("end_time"))
        for g in groups
    ]
