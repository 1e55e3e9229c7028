"""JSON Lines: one record a line."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from clinical_ie.documents.record import InputError, Record
from clinical_ie.documents.validation import MAX_SOURCE_CHARACTERS, TOO_DEEP, TOO_LARGE
from clinical_ie.formats.base import InputFormat, Item, OutputFormat
from clinical_ie.formats.decoding import UNDECODABLE, open_text

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def parse_line(line: str, origin: str) -> Any:
    """`NaN` and `Infinity`, which Python writes and JSON lacks, become null."""
    if len(line) > MAX_SOURCE_CHARACTERS:
        raise InputError(f"{origin}: {TOO_LARGE}")
    try:
        return json.loads(line.lstrip("\ufeff"), parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise InputError(f"{origin}: not one JSON value ({error.msg}: character {error.pos + 1})") from None
    except RecursionError:
        raise InputError(f"{origin}: {TOO_DEEP}") from None
    except ValueError:
        raise InputError(f"{origin}: a number is too long") from None


def format_line(record: Record) -> str:
    return json.dumps(record) + "\n"


@InputFormat.register("jsonl")
class JsonlInput(InputFormat):
    extensions = (".jsonl", ".ndjson")

    def read(self, path: Path, name: str) -> Iterator[Item]:
        with open_text(path, self.options.encoding, errors="surrogateescape") as file:
            pieces = iter(partial(file.readline, MAX_SOURCE_CHARACTERS + 1), "")
            for number, line in enumerate(pieces, start=1):
                piece = line
                while len(piece) > MAX_SOURCE_CHARACTERS and piece[-1] not in "\r\n":
                    piece = next(pieces, "")  # The rest of a line that is too long is never held.
                origin = f"{path}, line {number}"
                try:
                    if _ESCAPED_BYTE.search(line):
                        raise InputError(f"{origin}: {UNDECODABLE}")
                    if line.lstrip("\ufeff").strip() or len(line) > MAX_SOURCE_CHARACTERS:
                        yield origin, parse_line(line, origin)
                except InputError as error:
                    yield origin, error


@OutputFormat.register("jsonl")
class JsonlOutput(OutputFormat):
    extensions = (".jsonl", ".ndjson")

    def check(self, record: Record) -> None:
        """It holds every valid record."""

    def write(self, records: Iterable[Record], path: Path) -> None:
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.writelines(map(format_line, records))
