"""The Python API. docs/python.md has examples."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Optional, Union

from allennlp.common.util import SigTermReceived
from allennlp.predictors import Predictor

from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.record import InputError, Record, describe, turns_of, without_labels
from clinical_ie.documents.validation import validate
from clinical_ie.extraction.archives import cuda_device, load_checked, ready_model
from clinical_ie.extraction.frames import frame_records, results_frame
from clinical_ie.extraction.merging import confident, merged
from clinical_ie.formats.inputs import ErrorHandler, stop
from clinical_ie.formats.text import record_of
from clinical_ie.normalize.values import add_values
from clinical_ie.terminology.matcher import Terminology

AnyPath = Union[str, PathLike]
# A string, a list of turns or of (speaker, text) pairs, or a record.
Document = Union[str, Sequence[Any], Record]

# Enough for the predictor to fill its batches with documents of similar length.
_CHUNK_WORDS = 50_000
_CHUNK_RECORDS = 1_000
_CHARACTERS_A_WORD = 5


class Extractor:
    """Made by `load`. Results are records, as docs/records.md defines them."""

    def __init__(
        self, predictors: Sequence[Predictor], min_confidence: float = 0.0, terminology: Optional[Terminology] = None
    ) -> None:
        self._predictors = predictors
        self._min_confidence = min_confidence
        self._terminology = terminology
        self.needs_labels = any(predictor._model.relation_only for predictor in predictors)

    def __call__(self, document: Document) -> Record:
        """A string is read like a `.txt` file: as a conversation if its lines start with speakers, else as a note."""
        return next(self.pipe([document]))

    def pipe(self, documents: Iterable[Document]) -> Iterator[Record]:
        """One result a document, in order. It batches, so it is faster than a loop of calls."""
        if isinstance(documents, (str, Mapping)) or hasattr(documents, "columns"):
            raise InputError("`pipe` takes many documents; call the extractor on one, and `table` on a DataFrame")
        items = ((f"document {number}", _record(document)) for number, document in enumerate(documents, start=1))
        return (result for _, result in self.results(items))

    def table(self, frame: Any, summary: bool = False, **columns: str) -> Any:
        """
        From a pandas DataFrame with a document or a turn a row, to one with an entity a row, or with the visits'
        summaries. Keywords name columns, such as `text="note"` and `patient="mrn"`.
        """
        return results_frame((result for _, result in self.results(frame_records(frame, columns))), summary)

    def results(
        self, items: Iterable[tuple[str, Any]], on_error: ErrorHandler = stop
    ) -> Iterator[tuple[Record, Record]]:
        """From (origin, record) to (record, result). Only one chunk is held at a time."""
        chunk: list[tuple[str, Record]] = []
        characters = 0
        for origin, record in items:
            try:
                keeps_labels = self.needs_labels or not isinstance(record, dict)
                validate(record if keeps_labels else without_labels(record), origin)
            except InputError as error:
                on_error(error)
                continue
            chunk.append((origin, record))
            characters += sum(len(turn["text"]) + _CHARACTERS_A_WORD for turn in turns_of(record))
            if characters >= _CHUNK_WORDS * _CHARACTERS_A_WORD or len(chunk) >= _CHUNK_RECORDS:
                yield from self._chunk_results(chunk, on_error)
                chunk, characters = [], 0
        if chunk:
            yield from self._chunk_results(chunk, on_error)

    def _chunk_results(self, chunk: list[tuple[str, Record]], on_error: ErrorHandler) -> list[tuple[Record, Record]]:
        """A chunk that fails is halved until the record at fault is alone."""
        records = [record for _, record in chunk]
        try:
            by_model = [predictor.predict_batch_json(records) for predictor in self._predictors]
            return [(record, self._finished(results)) for record, results in zip(records, zip(*by_model))]
        except SigTermReceived:
            raise
        except Exception as error:
            if len(chunk) == 1:
                if on_error is stop and not isinstance(error, InputError):
                    raise
                # Another library's message could quote the text.
                cause = str(error) if isinstance(error, InputError) else f"the model failed ({type(error).__name__})"
                on_error(InputError(f"{chunk[0][0]}: {describe(records[0])}: {cause}"))
                return []
        half = len(chunk) // 2
        return self._chunk_results(chunk[:half], on_error) + self._chunk_results(chunk[half:], on_error)

    def _finished(self, results: Sequence[Record]) -> Record:
        if self._min_confidence:
            results = [confident(result, self._min_confidence) for result in results]
        return add_values(merged(results), self._terminology)


def load(
    *models: AnyPath,
    device: Union[str, int] = "cpu",
    min_confidence: float = 0.0,
    terminology: Union[AnyPath, Sequence[AnyPath]] = (),
) -> Extractor:
    """
    With no `models`, the ready one. Several merge into one result. Drugs get a code from the `terminology` files.
    An archive names the code that it runs, so load only those you trust.
    """
    if not 0 <= min_confidence <= 1:
        raise InputError("the minimum confidence must be from 0 to 1")
    # oneDNN keeps a kernel for each of 1,024 batch shapes, and they pin the memory freed around them.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
    number = cuda_device(str(device))
    terms = load_terminology(terminology)
    archives = [load_checked(Path(model), number) for model in models or [ready_model()]]
    return Extractor([Predictor.from_archive(archive) for archive in archives], min_confidence, terms)


def load_terminology(paths: Union[AnyPath, Sequence[AnyPath]]) -> Optional[Terminology]:
    files = [paths] if isinstance(paths, (str, PathLike)) else paths
    return Terminology.from_files(map(resolve, files)) if files else None


def _record(document: Document) -> Any:
    if isinstance(document, str):
        return record_of(document)
    if isinstance(document, Mapping):
        return dict(document)
    if not isinstance(document, (list, tuple)):
        raise InputError("a document is a string, a list of turns or a record; a DataFrame goes to `table`")
    return {"turns": list(map(_turn, document))}


def _turn(turn: Any) -> Any:
    if isinstance(turn, str):
        raise InputError("a turn is a (speaker, text) pair or a dict; a list of documents goes to `pipe`")
    return {"speaker": turn[0], "text": turn[1]} if isinstance(turn, (list, tuple)) and len(turn) == 2 else turn
