"""`.json` files: Whisper's transcripts, and records."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from clinical_ie.documents.record import InputError, Record
from clinical_ie.formats.base import InputFormat, Item
from clinical_ie.formats.decoding import read_lines, read_text
from clinical_ie.formats.jsonl import JsonlInput, parse_line
from clinical_ie.formats.turns import Turn, joined, turn

# Of Whisper and WhisperX, of whisper.cpp, and of the transformers pipeline.
_SEGMENT_LISTS = ("segments", "transcription", "chunks")


@InputFormat.register("json")
class JsonInput(InputFormat):
    """A transcript with segments, a list of turns, a record, a list of records, or JSONL under this extension."""

    extensions = (".json",)

    def read(self, path: Path, name: str) -> Iterator[Item]:
        if self._is_jsonl(path):
            yield from JsonlInput(self.options).read(path, name)
            return
        content = parse_line(read_text(path, self.options.encoding), str(path))
        if isinstance(content, list) and content and all(map(_is_segment, content)):
            content = {"segments": content}
        if isinstance(content, list):
            yield from ((f"{path}, item {number}", item) for number, item in enumerate(content, start=1))
        elif isinstance(content, dict):
            yield str(path), {"id": name, **_record(content, path)}
        else:
            raise InputError(f"{path}: it holds neither a transcript nor records")

    def _is_jsonl(self, path: Path) -> bool:
        first = list(islice(filter(str.strip, read_lines(path, self.options.encoding)), 2))
        with suppress(RecursionError, ValueError):
            return len(first) == 2 and isinstance(json.loads(first[0]), dict)
        return False


def _is_segment(item: Any) -> bool:
    return isinstance(item, dict) and "entities" not in item and ("speaker" in item or {"start", "end"} <= item.keys())


def _record(content: dict, path: Path) -> Record:
    key = next((key for key in _SEGMENT_LISTS if isinstance(content.get(key), list)), None)
    if key is None or "turns" in content or "entities" in content or not content[key] and content.get("text"):
        return content
    kept = {field: content[field] for field in ("id", "patient", "encounter", "date") if field in content}
    turns = [_turn(segment, f"{path}: {key}[{index}]") for index, segment in enumerate(content[key])]
    return {**kept, "turns": joined(turns)}


def _turn(segment: Any, origin: str) -> Turn:
    if not isinstance(segment, dict) or not isinstance(segment.get("text"), str):
        raise InputError(f"{origin} has no `text`")
    try:
        if "offsets" in segment:
            times = [segment["offsets"][side] / 1000 for side in ("from", "to")]
        else:
            times = segment.get("timestamp") or [segment.get("start"), segment.get("end")]
        start, end = (None if time is None else float(time) for time in times)
    except (KeyError, OverflowError, TypeError, ValueError):
        raise InputError(f"{origin}: its times must be numbers") from None
    speaker = segment.get("speaker")
    if not isinstance(speaker, (str, int, type(None))):
        raise InputError(f"{origin}: its speaker must be a name or a number")
    return turn(None if speaker is None else str(speaker), segment["text"], start, end)
