"""Lets an interrupted `extract` go on where it stopped."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Optional

from clinical_ie.documents.record import Record

logger = logging.getLogger(__name__)

Items = Iterable[tuple[str, Record]]


class Journal:
    """
    The results so far, in a private hidden file beside the output. Each line has a digest of its input record and the
    run's settings, so a result is reused only where the same run would give it again: it is always safe to resume.
    """

    def __init__(self, output: Path, files: Iterable[Path], settings: object) -> None:
        output = output.resolve()
        self.path = output.with_name(f".{output.name}.resume")
        self._is_mine = False
        self._digest = hashlib.sha256(repr(settings).encode())
        for path in files:
            with open(path, "rb") as file:
                while piece := file.read(1 << 20):
                    self._digest.update(piece)

    def results(self, items: Items, compute: Callable[[Items], Iterable[tuple[Record, Record]]]) -> Iterator[Record]:
        """Reuses results for as long as the inputs are the same, then computes and records the rest."""
        items, reused = iter(items), 0
        with open(self.path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            self._is_mine = True
            file.seek(0)
            for item in items:
                position = file.tell()
                result = self._stored(file.readline(), item[1])
                if result is None:
                    file.truncate(position)
                    items = chain([item], items)
                    break
                reused += 1
                yield result
            if reused:
                logger.warning("resumed: %d results came from an earlier run", reused)
            for record, result in compute(items):
                file.write(self._key(record) + json.dumps(result).encode() + b"\n")
                file.flush()
                yield result

    def __enter__(self) -> None:
        pass

    def __exit__(self, failure: Optional[type], *_: object) -> None:
        """It outlives only a run that failed with results to save."""
        if failure is None or self._is_mine and not self.path.stat().st_size:
            self.path.unlink(missing_ok=True)

    def _key(self, record: Record) -> bytes:
        digest = self._digest.copy()
        digest.update(json.dumps(record).encode())
        return digest.hexdigest().encode()

    def _stored(self, line: bytes, record: Record) -> Optional[Record]:
        key = self._key(record)
        try:
            return json.loads(line[len(key) :]) if line.startswith(key) and line.endswith(b"\n") else None
        except ValueError:
            return None
