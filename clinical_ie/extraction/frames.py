"""pandas DataFrames in and out."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from clinical_ie.documents.record import InputError, Record
from clinical_ie.formats.rows import ENTITY_COLUMNS, SUMMARY_COLUMNS, entity_rows, summary_rows
from clinical_ie.formats.table_rows import Row, columns_of, records_of


def frame_records(frame: Any, named: Mapping[str, str]) -> Iterator[tuple[str, Record]]:
    """With a document a row and no column of ids, the index gives the ids."""
    columns = columns_of(list(frame.columns), named, "the DataFrame")
    chosen = frame.iloc[:, list(columns.values())].astype(object)
    chosen = chosen.where(chosen.notna(), None)
    by_index = not columns.keys() & {"id", "speaker"}

    def rows() -> Iterator[Row]:
        for number, (index, *cells) in enumerate(chosen.itertuples(name=None)):
            yield f"row {number} of the DataFrame", dict(zip(columns, cells)) | ({"id": index} if by_index else {})

    for origin, item in records_of(rows, columns, "conversation", "id" in named):
        if isinstance(item, InputError):
            raise item
        yield origin, item


def results_frame(results: Iterable[Record], summary: bool) -> Any:
    import pandas

    rows_of, columns = (summary_rows, SUMMARY_COLUMNS) if summary else (entity_rows, ENTITY_COLUMNS)
    return pandas.DataFrame([row for result in results for row in rows_of(result)], columns=list(columns))
