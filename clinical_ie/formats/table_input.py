"""CSV and Parquet files as rows."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from clinical_ie.documents.record import InputError
from clinical_ie.documents.validation import MAX_SOURCE_CHARACTERS, TOO_LARGE
from clinical_ie.formats.base import InputFormat, Item
from clinical_ie.formats.decoding import fault_of, read_lines
from clinical_ie.formats.table_rows import Row, candidates, columns_of, records_of

_HEADER_LINES = 50
# The first stands for none: in a table of one column, commas are text.
_SEPARATORS = "\x1f,;\t|"


class _Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]


class _Lines:
    """Feeds `csv.reader`, noting the faults of the current row. The rest of a row that is too long is never held."""

    def __init__(self, lines: Iterator[str], number: int) -> None:
        self._lines, self.number = lines, number
        self.start_row()

    def start_row(self) -> tuple[int, list[str]]:
        """Its first line's number, and the list that will get its faults."""
        self._faults: list[str] = []
        self._length = self._quotes = 0
        return self.number + 1, self._faults

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = next(self._lines)
        self.number += 1
        self._length += len(line)
        self._quotes += line.count('"')
        if self._length <= MAX_SOURCE_CHARACTERS:
            if fault := fault_of(line):
                self._faults.append(fault)
            return line.replace("\0", "")
        self._faults.append(TOO_LARGE)
        # A line that was cut short has lost its closing quote, so only whole lines tell where the row ends.
        while len(line) <= MAX_SOURCE_CHARACTERS and self._quotes % 2 and (line := next(self._lines, "")):
            self.number += 1
            self._quotes += line.count('"')
        raise csv.Error


@InputFormat.register("csv")
class CsvInput(InputFormat):
    """The header and the separator are those that show the most known columns. What is above is a title."""

    extensions = (".csv", ".tsv")

    def read(self, path: Path, name: str) -> Iterator[Item]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_SOURCE_CHARACTERS))
        header = self._header(path)
        columns = columns_of(header.cells, self.options.columns, str(path))
        return records_of(partial(self._rows, path, header, columns), columns, name, "id" in self.options.columns)

    def _header(self, path: Path) -> _Header:
        best, best_score = _Header(0, ",", []), (False, 0, 0)
        for number, line in enumerate(islice(read_lines(path, self.options.encoding), _HEADER_LINES), start=1):
            if not best_score[0] and (fault := fault_of(line)):
                raise InputError(f"{path}, line {number}: {fault}")
            for separator in _SEPARATORS if len(line) < 100_000 else "":
                with suppress(csv.Error):
                    cells = next(csv.reader([line], delimiter=separator), [])
                    found = candidates(cells, self.options.columns)
                    filled = sum(1 for cell in cells if cell.strip())
                    # A wider line beats only a title of one cell, never a header: it could be a row.
                    score = ("text" in found, len(found), min(filled, 2) if found else 0)
                    if score > best_score:
                        best, best_score = _Header(number, separator, cells), score
        return best

    def _rows(self, path: Path, header: _Header, columns: dict[str, int]) -> Iterator[Row]:
        lines = _Lines(islice(read_lines(path, self.options.encoding), header.line, None), header.line)
        is_padded = any(cell.startswith(" ") for cell in header.cells[1:])
        reader = csv.reader(lines, delimiter=header.separator, strict=True, skipinitialspace=is_padded)
        names = [cell.strip() for cell in header.cells]
        width = max(index for index, name in enumerate(names) if name) + 1
        while True:
            first, faults = lines.start_row()
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                cells = []
                faults.append(f"its quotes do not pair up; the row ends at line {lines.number}")
            origin = f"{path}, line {first}"
            stripped = [cell.strip() for cell in cells]
            if any(stripped[width:]):
                faults.append("it has more cells than the header; a text that holds the separator needs quotes")
            elif any(stripped) and len(cells) < width:
                faults.append("it has fewer cells than the header; a text that holds a line break needs quotes")
            if faults:
                yield origin, InputError(f"{origin}: {faults[0]}")
            elif any(stripped) and stripped != names:  # Files that were joined repeat their header.
                yield origin, {role: cells[index] for role, index in columns.items()}


@InputFormat.register("parquet")
class ParquetInput(InputFormat):
    extensions = (".parquet",)

    def read(self, path: Path, name: str) -> Iterator[Item]:
        try:
            import pyarrow
            from pyarrow.parquet import ParquetFile
        except ImportError:
            raise InputError(f"{path}: reading Parquet needs `pip install pyarrow`") from None

        def rows() -> Iterator[Row]:
            number = 0
            for batch in table.iter_batches(batch_size=256, columns=sorted(set(names.values())), use_threads=False):
                for cells in batch.to_pylist():
                    number += 1
                    yield f"{path}, row {number}", {role: cells[column] for role, column in names.items()}

        try:
            with open(path, "rb") as file:
                table = ParquetFile(file)
                header = table.schema_arrow.names
                columns = columns_of(header, self.options.columns, str(path))
                names = {role: header[index] for role, index in columns.items()}
                yield from records_of(rows, columns, name, "id" in self.options.columns)
        except (pyarrow.ArrowException, OverflowError):
            raise InputError(f"{path}: not a Parquet file, or a damaged one") from None
