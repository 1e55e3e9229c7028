"""A table from codes to the ways of saying them."""

import re
from typing import Optional


class Wordings:
    """Each wording is a regular expression, without capturing groups, over the tokens that `plain` gives."""

    def __init__(self, wordings: dict[str, str]) -> None:
        self.wordings = wordings
        self._codes = list(wordings)
        self.pattern = f"(?:{'|'.join(wordings.values())})"
        self._groups = re.compile("|".join(f"({wording})" for wording in wordings.values()))

    def get(self, words: str) -> Optional[str]:
        match = self._groups.fullmatch(words)
        return self._codes[match.lastindex - 1] if match and match.lastindex else None

    def __getitem__(self, words: str) -> str:
        code = self.get(words)
        assert code is not None, "only for words that `pattern` has matched"
        return code
