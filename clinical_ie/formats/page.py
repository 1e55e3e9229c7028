"""One HTML page: each record with its mentions highlighted, and its summary. It has no script and loads nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, Optional

from clinical_ie.documents.record import Mention, Record, place, turns_of
from clinical_ie.documents.structured import said
from clinical_ie.documents.summary import summarize
from clinical_ie.formats.base import OutputFormat
from clinical_ie.formats.rows import as_text, shown

_KNOWN_CLASSES = ("symptom", "medication", "not_experienced", "inactive", "allergy", "other")


class Mark(NamedTuple):
    """How a mention is drawn, and the anchor that it leads to."""

    mention: Mention
    classes: str
    title: str
    target: Optional[str]


@OutputFormat.register("html")
class PageOutput(OutputFormat):
    extensions = (".html", ".htm")

    def write(self, records: Iterable[Record], path: Path) -> None:
        from jinja2 import Environment

        environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters.update(anchor=_anchor, as_text=as_text, said=said, shown=shown, classes=_classes)
        source, style = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.css"))
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.writelines(environment.from_string(source).generate(visits=map(_visit, records), style=style))


def _anchor(mention: Mention) -> str:
    return "{}-{}".format(*place(mention))


def _classes(*names: Optional[str]) -> str:
    return " ".join(name for name in names if name in _KNOWN_CLASSES)


def _visit(record: Record) -> dict:
    items = summarize(record)
    marks: dict[int, list[Mark]] = defaultdict(list)
    links: dict[int, list[dict]] = defaultdict(list)
    for number, item in enumerate(items):
        for entity in item.mentions:
            turn = place(entity)[0]
            confidence = f"confidence {entity['confidence']:.2f}" if "confidence" in entity else None
            title = ", ".join(filter(None, (entity["type"], entity.get("label"), entity.get("status"), confidence)))
            classes = "entity " + _classes(entity["type"], entity.get("status"))
            marks[turn].append(Mark(entity, classes, title, f"item-{number}"))
            for prop in entity["properties"]:
                its_turn, title = place(prop)[0], f"{prop['type']} of {said(entity)}"
                marks[its_turn].append(Mark(prop, "property " + _classes(entity["type"]), title, _anchor(entity)))
                if its_turn != turn:
                    link = {"entity": entity, "property": prop}
                    links[turn].append({**link, "to": prop, "is_later": its_turn > turn})
                    links[its_turn].append({**link, "to": entity, "is_later": its_turn < turn})
    for prop in record.get("unlinked", ()):
        marks[place(prop)[0]].append(Mark(prop, "property", f"{prop['type']}, linked to nothing", None))
    turns = [
        {"fields": turn, "pieces": _pieces(turn["text"], marks[index]), "links": links[index]}
        for index, turn in enumerate(turns_of(record))
    ]
    return {"record": record, "turns": turns, "summary": items}


def _pieces(text: str, marks: list[Mark]) -> Iterator[tuple[int, str, list[Mark]]]:
    """Cuts the text at every edge of a mention, since spans may cross. The shortest mark over a piece comes first."""
    opening: dict[int, list[tuple[int, Mark]]] = defaultdict(list)
    for mark in marks:
        for start, end in mark.mention.get("fragments") or [place(mark.mention)[1:]]:
            opening[start].append((end, mark))
    edges = sorted({0, len(text), *opening, *(end for opened in opening.values() for end, _ in opened)})
    covering: list[tuple[int, Mark]] = []
    for start, stop in zip(edges, edges[1:]):
        covering = [(end, mark) for end, mark in covering + opening.get(start, []) if end > start]
        yield (
            start,
            text[start:stop],
            sorted((mark for _, mark in covering), key=lambda mark: len(mark.mention["text"])),
        )
