"""JSON Lines: one record a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinical_ie.documents.record import InputError, Record
from clinical_ie.documents.validation import validate


def parse_line(line: str, origin: str) -> Any:
    try:
        return json.loads(line.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise InputError(f"{origin}: not one JSON object on one line ({error.msg}: column {error.colno})") from None
    except (RecursionError, ValueError):
        raise InputError(f"{origin}: the JSON is nested too deeply, or has a number that is too long") from None


def format_line(record: Record) -> str:
    return json.dumps(record) + "\n"


def read(path: Path) -> Iterator[tuple[str, Record]]:
    """Yields each valid record with its origin: the file and the line."""
    with open(path, "rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with open(path, encoding=encoding) as lines:
        try:
            for number, line in enumerate(lines, start=1):
                if line.strip():
                    origin = f"{path}, line {number}"
                    yield origin, validate(parse_line(line, origin), origin)
        except UnicodeDecodeError:
            raise InputError(f"{path}: not Unicode text; save it as UTF-8") from None
