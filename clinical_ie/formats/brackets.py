"""Bracketed trees, one a line, alone or as the last column of a tab-separated file such as TOP's."""

from collections.abc import Iterator
from pathlib import Path

from clinical_ie.documents.record import InputError
from clinical_ie.documents.trees import Tree, parse_brackets
from clinical_ie.formats.decoding import open_text


def read_trees(path: Path) -> Iterator[tuple[str, list[str], Tree]]:
    """Yields each tree's origin, its words and itself. If every word is `0`, the column before holds the words."""
    try:
        with open_text(path) as file:
            lines = list(file)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not Unicode text; save it as UTF-8") from None
    for number, line in enumerate(lines, start=1):
        if line.strip():
            origin = f"{path}, line {number}"
            *before, brackets = line.strip().split("\t")
            words, tree = parse_brackets(_unquoted(brackets), origin)
            if before and set(words) == {"0"}:
                words = _unquoted(before[-1]).split()
                if len(words) != tree.end:
                    raise InputError(f"{origin}: the tree has {tree.end} places for {len(words)} words")
            yield origin, words, tree


def _unquoted(cell: str) -> str:
    """Undoes a spreadsheet's quoting. `csv` would take a lone quotation mark as the start of a cell of many lines."""
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
