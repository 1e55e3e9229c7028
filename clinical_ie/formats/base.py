"""What a file format implements. Registering a subclass is all it takes for the commands to offer it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

from allennlp.common import Registrable

from clinical_ie.documents.record import InputError, Record

# An origin, such as `visits.jsonl, line 3`, and what stood there: a value still to validate, or an `InputError`.
Item = tuple[str, Any]


def beside(path: Path, extension: str) -> Path:
    """The file of the same name with this extension, which may be in capitals."""
    capitals = path.with_suffix(extension.upper())
    return capitals if capitals.exists() else path.with_suffix(extension)


@dataclass
class ReadOptions:
    """What a file cannot say for itself. `columns` maps a role, such as `text`, to a table's column."""

    format: Optional[str] = None
    encoding: Optional[str] = None
    mapping: Optional[str] = None
    columns: Mapping[str, str] = field(default_factory=dict)


class InputFormat(Registrable):
    """`extensions` are in lower case, with their dot. `left_out` counts, by cause, what the records do not hold."""

    extensions: tuple[str, ...] = ()

    def __init__(self, options: Optional[ReadOptions] = None) -> None:
        self.options = options or ReadOptions()
        self.left_out: Counter[str] = Counter()

    def read(self, path: Path, name: str) -> Iterator[Item]:
        """
        Yields an error that costs one record, and raises one that ends the file. `name` is the id of a file that is
        one record.
        """
        raise NotImplementedError

    def document_name(self, name: str) -> Optional[str]:
        """For a format that spreads a record over files: the record's id, from a file's name without its extension."""
        return None

    def read_together(self, paths: list[Path], name: str) -> Iterator[Item]:
        """Reads the files of one folder that have the same `document_name`."""
        return self.read(paths[0], name)


class OutputFormat(Registrable):
    """
    The longest of all `extensions` that ends the output's name chooses the format, so `.summary.csv` beats `.csv`.
    A format that makes a folder sets `is_folder`.
    """

    extensions: tuple[str, ...] = ()
    is_folder = False

    def check(self, record: Record) -> None:
        """Raises an `InputError` for a valid record that this format cannot hold. It is then reported, not written."""
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise InputError("it holds half of a surrogate pair, which only JSONL can store") from None

    def write(self, records: Iterable[Record], path: Path) -> None:
        """Creates `path` in one pass over the records. Their ids may repeat. The caller makes the write atomic."""
        raise NotImplementedError
