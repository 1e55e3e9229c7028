"""Whether a medication is taken only when something calls for it."""

import re
from typing import Optional

AS_NEEDED = (
    r"(?:prn|sos|(?:as|if|when|as and when) (?:needed|required|necessary)|as and when|on demand"
    r"|(?:as|if|when|whenever) (?:i|you|he|she|they) (?:really )?needs?(?: it| to| them)?"
    r"|si besoin|au besoin|si necessaire|a la demande)"
)
_CONDITIONAL = re.compile(
    rf"(?:only |seulement |uniquement )?(?:{AS_NEEDED}\b"
    r"|(?:if|when|whenever|in case|at the first sign|as soon as|si|s ils?|quand|en cas) \w)"
)
# These limit or time a regular medication.
_PROVISO = re.compile(
    r"\b(?:tolerat\w+|tolere\w*|tolerance|possible|(?:not|no longer) (?:needed|required)"
    r"|(?:wak|get)\w* up|waking|eat(?:ing)?|to bed|in (?:the )?hospital)\b"
)


def parse_condition(words: str) -> Optional[dict]:
    """`for pain` and `with food` get no value: they may describe a regular medication."""
    return {"asNeeded": True} if _CONDITIONAL.match(words) and not _PROVISO.search(words) else None
