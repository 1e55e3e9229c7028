"""How long, as the bounds of a FHIR Timing."""

import re
from typing import Optional

from clinical_ie.normalize.numbers import NUMBER, RANGE, bounds
from clinical_ie.normalize.wordings import Wordings

TIME_UNITS = Wordings(
    {
        "s": "seconds?|secondes?|secs?",
        "min": "minutes?|mins?|mn",
        "h": "hours?|heures?|hrs?|h",
        "d": "days?|jours?|jrs?|d|j",
        "wk": "weeks?|semaines?|wks?|sem|w",
        "mo": "months?|mois|mths?|mos?",
        "a": "years?|annees?|ans?|yrs?|y",
    }
)

_SHORTHAND = {"7": "days", "52": "weeks", "12": "months"}
_LEADS = r"(?:(?:for|x|since|the|last|past|next|first|another|pendant|durant|depuis|pour|sur|encore) )*"
_REWRITES = [
    (re.compile(r"\b(?:another|past) (?=(?:day|week|month|year)$)"), "1 "),
    (re.compile(rf"^{_LEADS}"), ""),
    (re.compile(r"^(?:an? (?:additional |full |whole )?)"), "1 "),
    (re.compile(r"^1 fortnight"), "2 weeks"),
    (re.compile(r" (?:more|full|whole)\b"), ""),
    (re.compile(r"\b(?:nights?|nuits?)\b"), "days"),
    (re.compile(r"^(\d+) (\w+) (?:and a half|et demie?)"), r"\1.5 \2"),
    (re.compile(r"^1 (\w+) or 2\b"), r"1 or 2 \1"),
]
_LIMIT = re.compile(r"(?:(?P<least>at least|(?:a )?minimum(?: of)?|au moins)|up to|at most) (?P<length>.+)")
_LENGTH = re.compile(
    rf"(?P<before>il y a )?{RANGE} (?:(?P<unit>{TIME_UNITS.pattern})|(?P<doses>doses?|prises?))(?P<after> ago| back)?"
)


def parse_duration(words: str) -> Optional[dict]:
    """`boundsDuration`, `boundsRange` or `count`. A time before the visit (`two days ago`) is put under `ago`."""
    if re.fullmatch(
        r"(?:since|depuis) (?:1?\d|2[0-3]) (?:h|heures?)|since \d+ / \d+", words
    ):  # a clock time, or a date
        return None
    if limit := _LIMIT.fullmatch(words):
        length = (parse_duration(limit["length"]) or {}).get("boundsDuration")
        return length and {"boundsRange": {"low" if limit["least"] else "high": length}}
    for pattern, replacement in _REWRITES:
        words = pattern.sub(replacement, words)
    words = re.sub(rf"^({NUMBER}(?: - {NUMBER})?) / (7|52|12)\b", lambda m: f"{m[1]} {_SHORTHAND[m[2]]}", words)
    match = _LENGTH.fullmatch(words)
    amounts = match and bounds(match, "low", "high")
    if not match or not amounts:
        return None
    ago = match["before"] or match["after"]
    if match["doses"]:
        return None if ago else counted(match)
    lengths = {key: {"value": value, "unit": TIME_UNITS[match["unit"]]} for key, value in amounts.items()}
    value = {"boundsRange": lengths} if "high" in lengths else {"boundsDuration": lengths["low"]}
    return {"ago": value} if ago else value


def counted(match: re.Match, name: str = "count") -> Optional[dict]:
    """What `RANGE` matched, as a Timing's `count` or `frequency`, which are whole numbers."""
    counts = bounds(match, name, f"{name}Max")
    return counts if counts and all(isinstance(count, int) for count in counts.values()) else None
