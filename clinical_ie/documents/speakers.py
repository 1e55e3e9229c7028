"""Models see a speaker's role only: the speaker field may hold a name, which must stay out of archives."""

import re
from functools import lru_cache
from typing import Optional

ROLES = ("note", "doctor", "patient", "other", "unknown")

_PATTERNS = {
    "other": r"guest|family|relative|caregiver|carer|parent|mother|father|mom|dad|spouse|wife|husband|son|daughter",
    "doctor": r"d|dr|doc|doctor|physician|clinician|provider|gp|md|nurse|docteur|m[eé]decin",
    "patient": r"p|pt|patient|patiente|client",
}


@lru_cache(maxsize=1024)
def role_of(speaker: Optional[str]) -> str:
    """`Dr. Lee` and `doctor_2` are `doctor`, `patient_guest` is `other`, and `SPEAKER_00` is `unknown`."""
    words = re.findall(r"[^\W\d_]+", (speaker or "").lower())
    for role, pattern in _PATTERNS.items():
        # A single letter beside other words is an initial.
        if any(re.fullmatch(pattern, word) for word in words if len(word) > 1 or len(words) == 1):
            return role
    return "unknown"
