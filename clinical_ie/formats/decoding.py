"""Opens text files. UTF-8, UTF-16 and UTF-32 tell themselves apart; any other encoding must be named."""

import codecs
import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Optional, TextIO

from clinical_ie.documents.record import InputError
from clinical_ie.documents.validation import MAX_SOURCE_CHARACTERS, TOO_LARGE

UNDECODABLE = "not Unicode text: save it as UTF-8, or name its encoding (on Western Windows, --encoding cp1252)"
LINE_END = re.compile(r"\r\n?|\n")

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def open_text(path: Path, encoding: Optional[str] = None, errors: str = "strict") -> TextIO:
    """Keeps line ends. `encoding` is only for a file that is not Unicode, since a folder may hold both kinds."""
    with open(path, "rb") as file:
        unicode = json.detect_encoding(file.read(4))
        file.seek(0)
        with suppress(UnicodeError):
            if encoding:
                deque(codecs.iterdecode(iter(partial(file.read, 1 << 20), b""), unicode), maxlen=0)
            encoding = unicode
    return open(path, encoding=encoding, errors=errors, newline="")


def read_text(path: Path, encoding: Optional[str] = None) -> str:
    """The whole of a file that is one record, without its byte order mark."""
    with open_text(path, encoding, "surrogateescape") as file:
        text = file.read(MAX_SOURCE_CHARACTERS + 1)
    if fault := fault_of(text):
        raise InputError(f"{path}: {fault}")
    return text


def read_lines(path: Path, encoding: Optional[str] = None) -> Iterator[str]:
    """Goes on past a line that is too long or undecodable, so check each with `fault_of`."""
    with open_text(path, encoding, "surrogateescape") as file:
        pieces = iter(partial(file.readline, MAX_SOURCE_CHARACTERS + 1), "")
        for line in pieces:
            piece = line
            while len(piece) > MAX_SOURCE_CHARACTERS and piece[-1] not in "\r\n":
                piece = next(pieces, "")  # The rest of a line that is too long is never held.
            yield line if len(line) > MAX_SOURCE_CHARACTERS else line.removeprefix("\ufeff")


def fault_of(text: str) -> Optional[str]:
    if len(text) > MAX_SOURCE_CHARACTERS:
        return TOO_LARGE
    if "\0" in text:
        return "not text: it holds NUL characters"
    return UNDECODABLE if not text.isascii() and _ESCAPED_BYTE.search(text) else None
