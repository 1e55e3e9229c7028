"""Opens text files. UTF-8, UTF-16 and UTF-32 tell themselves apart; any other encoding must be named."""

import json
from pathlib import Path
from typing import Optional, TextIO

from clinical_ie.documents.record import InputError
from clinical_ie.documents.validation import MAX_SOURCE_CHARACTERS, TOO_LARGE

UNDECODABLE = "not Unicode text: save it as UTF-8, or name its encoding (on Western Windows, --encoding cp1252)"


def open_text(path: Path, encoding: Optional[str] = None, errors: str = "strict") -> TextIO:
    """Drops a byte order mark, and keeps line ends as they are."""
    with open(path, "rb") as file:
        start = file.read(4)
    return open(path, encoding=encoding or json.detect_encoding(start), errors=errors, newline="")


def read_text(path: Path, encoding: Optional[str] = None) -> str:
    """The whole of a file that is one record."""
    with open_text(path, encoding) as file:
        text = file.read(MAX_SOURCE_CHARACTERS + 1)
    if len(text) > MAX_SOURCE_CHARACTERS:
        raise InputError(f"{path}: {TOO_LARGE}")
    if "\0" in text:
        raise InputError(f"{path}: not a text file: it holds NUL characters")
    return text.removeprefix("\ufeff")
