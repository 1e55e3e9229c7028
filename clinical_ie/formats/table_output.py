"""CSV and Parquet, with a row for each entity or for each item of a visit's summary."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from clinical_ie.documents.record import Record
from clinical_ie.formats.base import OutputFormat
from clinical_ie.formats.rows import ENTITY_COLUMNS, SUMMARY_COLUMNS, Row, entity_rows, summary_rows

_ROW_GROUP = 10_000
# A spreadsheet set to split at semicolons or tabs starts a cell there, and a row at each line break.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*\"*[=+\-@＝＋－＠])")


class _Table(OutputFormat):
    is_summary = False

    @property
    def columns(self) -> dict[str, type]:
        return SUMMARY_COLUMNS if self.is_summary else ENTITY_COLUMNS

    def rows(self, records: Iterable[Record]) -> Iterator[Row]:
        for record in records:
            yield from summary_rows(record) if self.is_summary else entity_rows(record)


@OutputFormat.register("csv")
class CsvOutput(_Table):
    """Starts with a byte order mark, without which Excel misreads accents. `'` goes before what would be a formula."""

    extensions = (".csv",)

    def write(self, records: Iterable[Record], path: Path) -> None:
        with open(path, "w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(self.columns)
            writer.writerows(map(_inert, row.values()) for row in self.rows(records))


@OutputFormat.register("summary-csv")
class SummaryCsvOutput(CsvOutput):
    extensions = (".summary.csv",)
    is_summary = True


@OutputFormat.register("parquet")
class ParquetOutput(_Table):
    extensions = (".parquet",)

    def write(self, records: Iterable[Record], path: Path) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
        schema = pa.schema([(name, types[kind]) for name, kind in self.columns.items()])
        rows = self.rows(records)
        with open(path, "wb") as file, pq.ParquetWriter(file, schema) as writer:
            while group := list(islice(rows, _ROW_GROUP)):
                writer.write_table(pa.Table.from_pylist(group, schema))


@OutputFormat.register("summary-parquet")
class SummaryParquetOutput(ParquetOutput):
    extensions = (".summary.parquet",)
    is_summary = True


def _inert(cell: Any) -> Any:
    """NUL is replaced too: spreadsheets skip it or stop at it."""
    return _FORMULA.sub("'", cell.replace("\0", "\ufffd")) if isinstance(cell, str) else cell
