"""Reads brat projects: a `.txt` and an `.ann` file a document."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import index
from pathlib import Path
from typing import Optional
from urllib.parse import unquote

from clinical_ie.documents.record import InputError, Mention, Record, mention_at, place, with_labels
from clinical_ie.formats import standoff
from clinical_ie.formats.base import InputFormat, Item, ReadOptions, beside
from clinical_ie.formats.brat_mapping import PRESETS, EntityRule, load_mapping
from clinical_ie.formats.decoding import read_text
from clinical_ie.formats.jsonl import parse_line
from clinical_ie.formats.standoff import Relation, Span

LINK = "property_of"
MAPPING_FILE = "label_mapping.json"
OWN_PROPERTIES = {
    "symptom": ["severity", "duration", "location", "frequency"],
    "medication": ["dosage", "frequency", "duration", "route", "condition", "event"],
}
_MAX_LINKS = 200_000


@InputFormat.register("brat")
class BratInput(InputFormat):
    """
    The mapping comes from the options, or from `label_mapping.json` beside the files. Without one, the names must be
    those that `BratOutput` writes.
    """

    extensions = (".ann",)

    def __init__(self, options: Optional[ReadOptions] = None) -> None:
        super().__init__(options)
        self._rules = load_mapping(self.options.mapping) if self.options.mapping else None

    def document_name(self, name: str) -> str:
        return name

    def read(self, path: Path, name: str) -> Iterator[Item]:
        path = beside(path, ".ann")
        spans, relations = standoff.parse(read_text(path, self.options.encoding), str(path))
        text = _aligned(read_text(beside(path, ".txt"), self.options.encoding), spans)
        document = _Document(text, name, beside(path, ".meta"))
        rules = self._rules
        if rules is None and path.with_name(MAPPING_FILE).exists():
            rules = load_mapping(str(path.with_name(MAPPING_FILE)))
        yield str(path), self._labelled(document, spans, relations, rules or _own_rules(spans, relations))

    def _labelled(
        self, document: "_Document", spans: list[Span], relations: list[Relation], rules: dict[str, EntityRule]
    ) -> Record:
        entities = {
            span: {**rule.fields_for(span.attributes), **document.mention(span), "properties": []}
            for span in spans
            if (rule := rules.get(span.type.lower()))
        }
        links = _links(relations, rules)
        for entity, prop in links:
            fields = rules[entity.type.lower()].properties[prop.type.lower()]
            entities[entity]["properties"].append({**fields, **document.mention(prop)})
        for mention in entities.values():
            mention["properties"].sort(key=place)

        unlinked, linked = [], {prop for _, prop in links}
        related = {span for relation in relations for span in relation.members}
        for span in spans:
            if span in entities or span in linked:
                continue
            owners = {
                rule.fields["type"]: rule.properties[span.type.lower()]
                for rule in rules.values()
                if span.type.lower() in rule.properties
            }
            named = unquote(span.attributes.get("of", ""))
            if named in owners or len(owners) == 1 and span not in related:
                owner = named if named in owners else next(iter(owners))
                unlinked.append({**owners[owner], **document.mention(span), "of": owner})
            elif owners:
                self.left_out["brat properties that belong to no entity of the mapping"] += 1
            else:
                self.left_out["brat spans of a type that the mapping does not name"] += 1
        return with_labels(document.record, list(entities.values()), unlinked)


def _links(relations: list[Relation], rules: dict[str, EntityRule]) -> dict[tuple[Span, Span], None]:
    """Ordered (entity, property) pairs. A relation's direction is ignored: the types tell which end is which."""
    links: dict[tuple[Span, Span], None] = {}
    for relation in relations:
        by_type = defaultdict(list)
        for span in dict.fromkeys(relation.members):
            by_type[span.type.lower()].append(span)
        for name in filter(rules.__contains__, by_type):
            rule = rules[name]
            if rule.relations is None or relation.type.lower() in rule.relations:
                properties = [span for kind in rule.properties for span in by_type.get(kind, ())]
                if len(links) + len(by_type[name]) * len(properties) > _MAX_LINKS:
                    raise InputError(f"{relation.origin}: the document has more than the limit of {_MAX_LINKS:,} links")
                links |= {(entity, prop): None for entity in by_type[name] for prop in properties if prop is not entity}
    return links


def _own_rules(spans: list[Span], relations: list[Relation]) -> dict[str, EntityRule]:
    """A type is a property if our guidelines, a `property_of` relation or an `of` attribute say so."""
    names = {span.type.lower(): unquote(span.type) for span in spans}
    names |= {name: name for owner, kinds in OWN_PROPERTIES.items() for name in (owner, *kinds)}
    owned = defaultdict(set, {owner: set(kinds) for owner, kinds in OWN_PROPERTIES.items()})
    for relation in relations:
        kinds = [span.type.lower() for span in relation.members]
        if len(kinds) == 2 and relation.type.lower() == LINK:
            owned[kinds[1]].add(kinds[0])
        elif not any(kind in owned.get(other, ()) for kind in kinds for other in kinds):
            raise InputError(
                f"{relation.origin}: which end of this relation is the entity? "
                f"Give a --mapping: {', '.join(PRESETS)}, or a JSON file"
            )
    for span in spans:
        if owner := span.attributes.get("of"):
            owned[owner.lower()].add(span.type.lower())
            names.setdefault(owner.lower(), unquote(owner))
    properties = set().union(*owned.values())
    return {
        name: EntityRule(
            {"type": names[name]}, properties={kind: {"type": names[kind]} for kind in sorted(owned[name])}
        )
        for name in names
        if owned.get(name) or name not in properties
    }


def _aligned(text: str, spans: list[Span]) -> str:
    """
    The text that the offsets were counted in. Git and editors change line ends after labelling, and brat counts a
    byte order mark, which we drop.
    """
    unix = text.replace("\r\n", "\n").replace("\r", "\n")
    for candidate in (text, unix, unix.replace("\n", "\r\n")):
        for shift in (0, 1):
            if all(span.stands_in(candidate, shift) for span in spans):
                for span in spans:
                    span.fragments = [[start - shift, end - shift] for start, end in span.fragments]
                return candidate
    origin = next(span.origin for span in spans if not span.stands_in(text))
    raise InputError(f"{origin}: its text is not what stands at its offsets; was the .txt file edited?")


class _Document:
    """The unlabelled record of a `.txt` file. A `.meta` file from `BratOutput` restores its turns and other fields."""

    def __init__(self, text: str, name: str, meta_path: Path) -> None:
        self._text = text
        self._starts, self._ends = [0], [len(text)]
        self.record: Record = {"id": name, "text": text}
        if not meta_path.exists():
            return
        meta = parse_line(read_text(meta_path), str(meta_path))
        try:
            self.record = {**meta["record"]}
            if "turns" not in self.record:
                self.record["text"] = text
            elif meta["length"] != len(text):
                raise InputError(f"{meta_path}: the .txt file has changed since it was written, so its turns are lost")
            else:
                self._starts, self._ends = (
                    [index(turn["text"][side]) for turn in self.record["turns"]] for side in (0, 1)
                )
                pieces = (text[start:end] for start, end in zip(self._starts, self._ends))
                self.record["turns"] = [{**turn, "text": piece} for turn, piece in zip(self.record["turns"], pieces)]
        except (IndexError, KeyError, TypeError):
            raise InputError(f"{meta_path}: the file is damaged") from None

    def mention(self, span: Span) -> Mention:
        """brat splits a span at each line break; such pieces are joined again."""
        pieces = [list(span.fragments[0])]
        for start, end in span.fragments[1:]:
            gap = self._text[pieces[-1][1] : start]
            if gap.isspace() and gap.splitlines() != [gap]:
                pieces[-1][1] = end
            else:
                pieces.append([start, end])
        turn = bisect_right(self._starts, pieces[0][0]) - 1
        if turn < 0 or pieces[-1][1] > self._ends[turn]:
            raise InputError(f"{span.origin}: the span does not lie within the words of one turn")
        pieces = [[edge - self._starts[turn] for edge in piece] for piece in pieces]
        fields = {key: unquote(span.attributes[key]) for key in ("label", "status") if key in span.attributes}
        located = mention_at(self.record, turn, pieces[0][0], pieces[-1][1])
        return fields | located | ({"fragments": pieces} if len(pieces) > 1 else {})
