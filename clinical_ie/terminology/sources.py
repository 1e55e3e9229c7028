"""Reads terminology files. A file's kind is told by its header; docs/knowledge.md lists the kinds."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Union

from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.record import InputError
from clinical_ie.formats.decoding import open_text

Row = dict[str, str]


class Concept(NamedTuple):
    """`parents` (is-a) and `related` hold the ids or the names of other concepts, which need not be loaded."""

    id: str
    name: str
    types: tuple[str, ...]
    synonyms: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    related: tuple[str, ...] = ()


def read_concepts(paths: Iterable[Union[str, PathLike]]) -> list[Concept]:
    """The concepts of all files, in order. Entries with one id are merged, under the first one's name."""
    entries: dict[str, list[Concept]] = {}
    for path in paths:
        for entry in _read(resolve(path)):
            entries.setdefault(entry.id, []).append(entry)
    return [_merge(alike) for alike in entries.values()]


def _merge(entries: list[Concept]) -> Concept:
    first = entries[0]
    return Concept(
        first.id,
        first.name,
        _unique(kind for entry in entries for kind in entry.types),
        _unique(term for entry in entries for term in (entry.name, *entry.synonyms) if term != first.name),
        _unique(parent for entry in entries for parent in entry.parents),
        _unique(other for entry in entries for other in entry.related),
    )


def _unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))


def _read(path: Path) -> list[Concept]:
    try:
        with open_text(path) as file:
            text = "".join(line.rstrip("\r\n") + "\n" for line in file).lstrip("\n")
        concepts = list(_obo(text) if re.match(r"format-version:|\[Term\]", text) else _table(text, path))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not Unicode text; save it as UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{path}: not a valid table ({error})") from None
    if not concepts:
        raise InputError(f"{path}: holds no terms")
    return concepts


def _type_of(concept_id: str) -> tuple[str]:
    prefix = concept_id.partition(":")[0]
    return ({"SYMP": "symptom", "DOID": "disease"}.get(prefix, prefix.lower()),)


def _obo(text: str) -> Iterator[Concept]:
    """Terms that are not obsolete, with their exact synonyms: a broad or related one names something else."""
    for stanza in re.split(r"^(?=\[\w+\])", text, flags=re.MULTILINE):
        ids, names = _obo_values(r"id:\s*(\S+)", stanza), _obo_values(r"name:\s*((?:\\.|[^!{\n])+)", stanza)
        if stanza.startswith("[Term]") and ids and names and not _obo_values(r"is_obsolete:\s*(true)", stanza):
            yield Concept(
                ids[0],
                names[0],
                _type_of(ids[0]),
                _obo_values(r'synonym:\s*"((?:\\.|[^"\\\n])*)"\s+EXACT', stanza),
                _obo_values(r"is_a:\s*(\S+)", stanza),
                _obo_values(r"relationship:\s*\S+\s+(\S+)", stanza),
            )


def _obo_values(pattern: str, stanza: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\\(.)", r"\1", value).strip() for value in re.findall(f"(?m)^{pattern}", stanza))


def _table(text: str, path: Path) -> Iterator[Concept]:
    first_line = text.partition("\n")[0]
    for pattern, read_line in _BDPM_FILES.items():
        if re.match(pattern, first_line):
            for number, line in enumerate(text.split("\n"), start=1):
                if found := re.match(pattern, line):
                    yield read_line(*map(str.strip, found.groups()))
                elif line.strip():
                    raise InputError(f"{path}, line {number}: does not have the columns of the first line")
            return
    # A file of one column has no separator, and its terms may hold commas.
    rows = csv.reader(io.StringIO(text), delimiter=max("\t,;", key=first_line.count), strict=True)
    header = [column.strip().lower() for column in next(rows, [])]
    read_row = next((reader for columns, reader in _TABLES.items() if set(columns) <= set(header)), None)
    if read_row is None:
        raise InputError(f"{path}: not a known terminology; a table of your own terms needs a column `name` or `term`")
    for cells in rows:
        cells = [cell.strip() for cell in cells]
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {rows.line_num}: has more cells than the header; quote those with commas")
        if any(cells):
            for concept in read_row(dict(zip(header, cells + [""] * len(header)))):
                if not concept.name:
                    raise InputError(f"{path}, line {rows.line_num}: has no name")
                yield concept


def _items(row: Row, *columns: str) -> tuple[str, ...]:
    return _unique(item.strip() for column in columns for item in row.get(column, "").split("|"))


def _own_term(row: Row) -> Iterator[Concept]:
    name = row.get("name") or row.get("term", "")
    types = _unique(map(str.lower, _items(row, "type", "types"))) or ("term",)
    yield Concept(
        row.get("id") or name, name, types, _items(row, "synonyms"), _items(row, "parents"), _items(row, "related")
    )


def _drugbank(row: Row) -> Iterator[Concept]:
    # Its short codes, such as AS, TEN, HIP and Mg, are everyday words once case is ignored.
    synonyms = tuple(synonym for synonym in _items(row, "synonyms") if len(synonym) > 3)
    yield Concept(row["drugbank id"], row["common name"], ("medication",), synonyms)


def _disease(row: Row) -> Iterator[Concept]:
    yield Concept(row["id"], row["label"], _type_of(row["id"]), parents=_items(row, "subclassof"))


def _disease_axioms(row: Row) -> Iterator[Concept]:
    """Keeps the objects of axioms such as `'has symptom' some 'chest pain'`."""
    objects = re.findall(r"\bsome \(*(?:'((?:\\.|[^'\\])+)'|([^\s|()]+))", row["subclass of [anon]"])
    yield Concept(row["id"], row["label"], _type_of(row["id"]), related=tuple(a or b for a, b in objects))


def _disease_symptom(row: Row) -> Iterator[Concept]:
    yield Concept(row["disease_id"], row["disease_label"], ("disease",), related=(row["symptom_id"],))
    yield Concept(row["symptom_id"], row["symptom_label"], ("symptom",))


_SALT = re.compile(
    r"^(?:\w*hydrate|m[ée][sz][iy]late|b[ée]silate|mal[ée]ate|\w*fumarate|\w*tartrate|succinate|\w*propionate)"
    r" d(?:e |')"
    r"| \([^()]* de?'?\)| (?:base|anhydre|\w*sodique|\w*hydrat[ée]e?|pour préparations homéopathiques)\b",
    re.IGNORECASE,
)
_NOT_A_BRAND = re.compile(r"acide|vaccin|solution|vitamine|alcool|huile|facteur|insuline|\w+ d(?:e |')|\w{1,3}\b", re.I)


def _bdpm_substance(product: str, code: str, name: str) -> Concept:
    """A prescription leaves the salt out: `CHLORHYDRATE DE LABÉTALOL` is also `LABÉTALOL`."""
    return Concept(f"BDPM:{code}", name, ("medication",), (_SALT.sub("", name),), related=(f"CIS:{product}",))


def _bdpm_product(product: str, atc: str, name: str) -> Concept:
    """`MOPRAL GÉ 10 mg, gélule` is also `MOPRAL GÉ` and `MOPRAL`."""
    brand = re.split(r",| \(?\d", name)[0]
    synonyms = (brand,) if _NOT_A_BRAND.match(name) else (brand, brand.partition(" ")[0])
    classes = tuple(f"ATC:{atc[:length]}" for length in (7, 5, 4, 3, 1) if atc)
    return Concept(f"CIS:{product}", name, ("medication",), synonyms, related=classes)


# The first entry whose columns a header has reads the file.
_TABLES: dict[tuple[str, ...], Callable[[Row], Iterator[Concept]]] = {
    ("drugbank id", "common name"): _drugbank,
    ("id", "label", "subclassof"): _disease,
    ("id", "label", "subclass of [anon]"): _disease_axioms,
    ("disease_id", "disease_label", "symptom_id", "symptom_label"): _disease_symptom,
    ("name",): _own_term,
    ("term",): _own_term,
}
# CIS_COMPO_bdpm.txt and CIS_MITM.txt have no header, and are told by the shape of a line.
_BDPM_FILES: dict[str, Callable[[str, str, str], Concept]] = {
    r"(\d{8})\t[^\t]*\t(\d+)\t([^\t]+)\t": _bdpm_substance,
    r"(\d{8})\t(\w*)\t([^\t]+)\thttp": _bdpm_product,
}
