"""Extraction on Apache Spark, from DataFrame to DataFrame. docs/scaling.md has examples."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Optional, Union, cast

from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.record import InputError, Record
from clinical_ie.extraction.archives import ready_model
from clinical_ie.extraction.extractor import AnyPath, Extractor, load
from clinical_ie.formats.rows import ENTITY_COLUMNS, SUMMARY_COLUMNS, entity_rows, summary_rows
from clinical_ie.formats.table_rows import candidates, columns_of, records_of

if TYPE_CHECKING:
    from pyarrow import RecordBatch
    from pyspark import Broadcast
    from pyspark.sql import DataFrame

_ROWS_AT_ONCE = 512
_SQL_TYPES = {str: "string", int: "bigint", float: "double", bool: "boolean"}


@dataclass(frozen=True)
class _Setup:
    """What a worker needs to build the extractor. Equal setups build equal extractors."""

    digests: tuple[str, ...]
    num_models: int
    min_confidence: float
    # The contents of the archives, then of the terminologies.
    files: "Broadcast" = field(compare=False)


def extract(
    frame: "DataFrame",
    *models: AnyPath,
    min_confidence: float = 0.0,
    terminology: Union[AnyPath, Sequence[AnyPath]] = (),
    **columns: str,
) -> "DataFrame":
    """
    Adds two columns to a frame of one document a row: `result`, the record as JSON, and `error`, for a row that has no
    result. A document is a text, or a column `turns` of (speaker, text) structs. Keywords name columns, such as
    `text="note"`. The models and terminologies are files of the driver, which sends them to the workers.
    """
    from pyspark.sql.types import StructType

    roles = _roles(frame.columns, columns)
    archives = [Path(model) for model in models] or [ready_model()]
    terms = list(map(resolve, [terminology] if isinstance(terminology, (str, PathLike)) else terminology))
    if any(archive.is_dir() for archive in archives):
        raise InputError("on Spark, a model is an archive, not a folder: name its model.tar.gz")
    # Loading here reports a bad file at once, and not from every task.
    if load(*archives, min_confidence=min_confidence, terminology=terms).needs_labels:
        raise InputError("a relation-only model needs mentions as input, so it cannot run on Spark")
    files = [path.read_bytes() for path in archives + terms]
    digests = tuple(hashlib.sha256(content).hexdigest() for content in files)
    setup = _Setup(digests, len(archives), min_confidence, frame.sparkSession.sparkContext.broadcast(files))
    schema = StructType(list(frame.schema)).add("result", "string").add("error", "string")
    return frame.mapInArrow(partial(_extract_partition, setup, roles), schema)


def table(results: "DataFrame", summary: bool = False) -> "DataFrame":
    """From the output of `extract` to one entity a row, or to the visits' summaries. Rows with an error give none."""
    from pyspark.sql.pandas.types import to_arrow_schema
    from pyspark.sql.types import StructType

    rows_of, columns = (summary_rows, SUMMARY_COLUMNS) if summary else (entity_rows, ENTITY_COLUMNS)
    definition = ", ".join(f"`{name}` {_SQL_TYPES[kind]}" for name, kind in columns.items())
    schema = cast(StructType, StructType.fromDDL(definition))
    arrow_schema = to_arrow_schema(schema)

    def flatten(batches: Iterable["RecordBatch"]) -> Iterator["RecordBatch"]:
        for part in _slices(batches):
            rows = [row for result in part["result"].to_pylist() for row in rows_of(json.loads(result))]
            yield part.from_pylist(rows, schema=arrow_schema)

    return results.select("result").dropna().mapInArrow(flatten, schema)


def _slices(batches: Iterable["RecordBatch"]) -> Iterator["RecordBatch"]:
    """Spark's batches have 10,000 rows, which is many visits to hold as Python objects."""
    return (batch.slice(start, _ROWS_AT_ONCE) for batch in batches for start in range(0, len(batch), _ROWS_AT_ONCE))


def _roles(header: list[str], named: dict[str, str]) -> dict[str, str]:
    """The name of the column for each role."""
    if {"result", "error"} & {name.lower() for name in header}:
        raise InputError("the DataFrame already has a column `result` or `error`; rename it")
    if "turns" in header and "text" not in candidates(header, named):
        header = [*header, "text"]
    roles = {role: header[index] for role, index in columns_of(header, named, "the DataFrame").items()}
    if "speaker" in roles:
        raise InputError("Spark keeps no order of rows: collect each conversation's turns into a column `turns`")
    return roles


@lru_cache(maxsize=2)
def _extractor(setup: _Setup) -> Extractor:
    """Spark keeps a Python process for task after task, so each loads a model once."""
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch) / digest for digest in setup.digests]
        for path, content in zip(paths, setup.files.value):
            path.write_bytes(content)
        models, terms = paths[: setup.num_models], paths[setup.num_models :]
        return load(*models, min_confidence=setup.min_confidence, terminology=terms)


def _extract_partition(
    setup: _Setup, roles: dict[str, str], batches: Iterable["RecordBatch"]
) -> Iterator["RecordBatch"]:
    import pyarrow

    for part in _slices(batches):
        rows = part.select([name for name in part.schema.names if name in (*roles.values(), "turns")]).to_pylist()
        for name, values in zip(("result", "error"), _outcomes(_extractor(setup), roles, rows)):
            part = part.append_column(name, pyarrow.array(values, pyarrow.string()))
        yield part


def _outcomes(
    extractor: Extractor, roles: dict[str, str], rows: list[dict[str, Any]]
) -> tuple[list[Optional[str]], list[Optional[str]]]:
    """Each row's result and error. A row's origin is its number, which is how an error finds the way back to it."""
    results: list[Optional[str]] = [None] * len(rows)
    errors: list[Optional[str]] = [None] * len(rows)

    def report(error: InputError) -> None:
        origin, _, cause = str(error).partition(": ")
        errors[int(origin)] = cause

    records = {}
    for number, row in enumerate(rows):
        try:
            records[number] = _record(str(number), row, roles)
        except InputError as error:
            report(error)
    numbers = {id(record): number for number, record in records.items()}
    for record, result in extractor.results(((str(number), record) for number, record in records.items()), report):
        results[numbers[id(record)]] = json.dumps(result, default=str)
    return results, errors


def _record(origin: str, row: dict[str, Any], roles: dict[str, str]) -> Record:
    cells = {role: row.get(name) for role, name in roles.items()}
    _, record = next(records_of(lambda: [(origin, cells)], roles, "", False), (origin, {"text": ""}))
    if isinstance(record, InputError):
        raise record
    if row.get("turns") is None:
        return record
    # A row with a text as well keeps it, and is refused as any such record is.
    return {key: value for key, value in record.items() if key != "text" or value} | {"turns": row["turns"]}
