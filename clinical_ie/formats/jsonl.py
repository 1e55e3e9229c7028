"""JSON Lines: one record a line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from clinical_ie.documents.record import InputError, Record
from clinical_ie.documents.validation import MAX_SOURCE_CHARACTERS, TOO_DEEP, TOO_LARGE
from clinical_ie.formats.base import InputFormat, Item, OutputFormat
from clinical_ie.formats.decoding import fault_of, read_lines


def parse_line(line: str, origin: str) -> Any:
    """`NaN` and `Infinity`, which Python writes and JSON lacks, become null."""
    if len(line) > MAX_SOURCE_CHARACTERS:
        raise InputError(f"{origin}: {TOO_LARGE}")
    try:
        return json.loads(line.lstrip("\ufeff"), parse_constant=lambda _: None, object_hook=_with_whole_offsets)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}" if "\n" in line.strip() else f"column {error.pos + 1}"
        raise InputError(f"{origin}: not one JSON value ({error.msg}: {where})") from None
    except RecursionError:
        raise InputError(f"{origin}: {TOO_DEEP}") from None
    except ValueError:
        raise InputError(f"{origin}: a number is too long") from None


def _with_whole_offsets(value: dict) -> dict:
    """pandas writes an offset as `20.0` if its column has a gap."""
    if "type" in value:
        for key in ("turn", "start", "end"):
            if type(value.get(key)) is float and value[key].is_integer():
                value[key] = int(value[key])
    return value


def format_line(record: Record) -> str:
    return json.dumps(record) + "\n"


@InputFormat.register("jsonl")
class JsonlInput(InputFormat):
    extensions = (".jsonl", ".ndjson")

    def read(self, path: Path, name: str) -> Iterator[Item]:
        for number, line in enumerate(read_lines(path, self.options.encoding), start=1):
            origin = f"{path}, line {number}"
            try:
                if fault := fault_of(line):
                    raise InputError(f"{origin}: {fault}")
                if number == 1 and line.strip() in ("[", "{"):
                    raise InputError(f"{origin}: not one JSON value; JSON over several lines needs --input-format json")
                if line.strip():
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
