"""Writes a brat project, to correct and to train on again."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from clinical_ie.documents.layers import layer_of
from clinical_ie.documents.record import InputError, Mention, Record, place, turns_of, without_labels
from clinical_ie.formats.base import OutputFormat
from clinical_ie.formats.brat import LINK, OWN_PROPERTIES

# What `str.splitlines`, and so brat, takes for one line.
_LINE = re.compile("[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


@OutputFormat.register("brat")
class BratOutput(OutputFormat):
    """
    A turn is a line that starts with its speaker. Each document's `.meta` file keeps its id, turns and other fields.
    Confidences and structured values are not written: a correction would leave them stale.
    """

    extensions = (".brat",)
    is_folder = True

    def check(self, record: Record) -> None:
        super().check(record)
        text, _ = _flattened(record)
        if "\0" in text:
            raise InputError("its text holds a NUL character, which brat cannot show")

    def write(self, records: Iterable[Record], path: Path) -> None:
        path.mkdir()
        schema, uses = _Schema(), Counter[str]()
        for record in records:
            name = re.sub(r"[^A-Za-z0-9_-]+", "_", str(record.get("id", "")))[:120].strip("_") or "record"
            uses[name.lower()] += 1
            name += f"+{uses[name.lower()]}" if uses[name.lower()] > 1 else ""
            text, starts = _flattened(record)
            contents = {
                "txt": text,
                "ann": "".join(f"{line}\n" for line in _annotations(record, text, starts, schema)),
                "meta": json.dumps({"length": len(text), "record": _without_text(record, starts)}),
            }
            for extension, content in contents.items():
                # A text that starts with a byte order mark gets another, for the reader to drop.
                encoding = "utf-8-sig" if content.startswith("\ufeff") else "utf-8"
                (path / f"{name}.{extension}").write_bytes(content.encode(encoding))
        (path / "annotation.conf").write_text(schema.configuration(), encoding="utf-8")


def _flattened(record: Record) -> tuple[str, list[int]]:
    """The text, and where each turn's words start in it."""
    if "text" in record:
        return record["text"], [0]
    lines, starts, length = [], [], 0
    for turn in record["turns"]:
        prefix = f"{turn['speaker']}: " if turn.get("speaker") else ""
        lines.append(f"{prefix}{turn['text']}\n")
        starts.append(length + len(prefix))
        length += len(lines[-1])
    return "".join(lines), starts


def _without_text(record: Record, starts: list[int]) -> Record:
    if "text" in record:
        return {**without_labels(record), "text": None}
    turns = [{**turn, "text": [start, start + len(turn["text"])]} for turn, start in zip(turns_of(record), starts)]
    return {**without_labels(record), "turns": turns}


def _annotations(record: Record, text: str, starts: list[int], schema: "_Schema") -> Iterator[str]:
    counts: Counter[str] = Counter()

    def new_id(kind: str) -> str:
        counts[kind] += 1
        return f"{kind}{counts[kind]}"

    def lines_of(mention: Mention, name: str, attributes: dict[str, str]) -> Iterator[str]:
        turn, start, end = place(mention)
        pieces = [
            line
            for low, high in mention.get("fragments", [[start, end]])
            for line in _LINE.finditer(text, starts[turn] + low, starts[turn] + high)
        ]
        offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        kind = _brat_name(mention["type"])
        schema.types.add(kind)
        yield f"{name}\t{kind} {offsets}\t{' '.join(piece[0] for piece in pieces)}"
        for key, value in ({key: mention.get(key) for key in ("label", "status")} | attributes).items():
            if value:
                schema.attributes[key].add(_brat_name(value))
                yield f"{new_id('A')}\t{key} {name} {_brat_name(value)}"

    types = [entity["type"] for entity in record.get("entities", ())] + [p["of"] for p in record.get("unlinked", ())]
    for entity_type in dict.fromkeys(types):
        layer = layer_of(record, entity_type)
        entities, properties = ([new_id("T") for _ in mentions] for mentions in (layer.entities, layer.properties))
        linked = {number for number, _ in layer.links}
        for name, entity in zip(entities, layer.entities):
            yield from lines_of(entity, name, {})
        for number, (name, prop) in enumerate(zip(properties, layer.properties)):
            schema.owned[_brat_name(entity_type)].add(_brat_name(prop["type"]))
            yield from lines_of(prop, name, {} if number in linked else {"of": entity_type})
        for number, owner in layer.links:
            yield f"{new_id('R')}\t{LINK} Arg1:{properties[number]} Arg2:{entities[owner]}"


def _brat_name(name: str) -> str:
    """Spaces, and the marks of brat's own syntax, are percent-encoded."""
    return re.sub(r"[^\w/.-]", lambda mark: quote(mark[0], safe=""), name)


class _Schema:
    """What brat offers its user: the guidelines' types and statuses, and whatever else the records use."""

    def __init__(self) -> None:
        self.owned = defaultdict(set, {owner: set(kinds) for owner, kinds in OWN_PROPERTIES.items()})
        self.types: set[str] = set()
        self.attributes = {
            "status": {"experienced", "not_experienced", "active", "inactive", "allergy", "other"},
            "label": {"drug_name", "drug_class"}
            | {"start", "stop", "continue", "switch", "increase", "decrease", "start_stop"},
            "of": set(OWN_PROPERTIES),
        }

    def configuration(self) -> str:
        lines = [
            "[entities]",
            *sorted(self.types.union(self.owned, *self.owned.values())),
            "[relations]",
            "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
            *(f"{LINK}\tArg1:{'|'.join(sorted(kinds))}, Arg2:{owner}" for owner, kinds in self.owned.items()),
            "[events]",
            "[attributes]",
            *(f"{key}\tArg:<ENTITY>, Value:{'|'.join(sorted(values))}" for key, values in self.attributes.items()),
        ]
        return "\n".join(lines) + "\n"
