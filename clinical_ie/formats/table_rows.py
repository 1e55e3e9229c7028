"""From a table's rows to records: a document a row, or, with a speaker column, a turn a row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any, Optional, Union

from clinical_ie.documents.record import InputError, Record
from clinical_ie.documents.validation import MAX_TEXT_CHARACTERS, TOO_LONG
from clinical_ie.documents.words import normal_form
from clinical_ie.formats.base import Item
from clinical_ie.formats.text import record_of
from clinical_ie.formats.turns import CLOCK, seconds, speaker_name

# Each role's usual names, compared without case, spaces or marks. The role's own name beats the others.
ROLES = {
    "text": ("text", "note", "notetext", "transcript", "dialogue", "utterance", "content", "texte"),
    "speaker": ("speaker", "speakername", "speakerlabel", "speakerid", "locuteur"),
    "id": ("id", "documentid", "docid", "noteid", "conversationid", "transcriptid", "dialogueid", "conversation"),
    "patient": ("patient", "patientid", "subjectid", "mrn"),
    "encounter": ("encounter", "encounterid", "visit", "visitid", "hadmid"),
    "date": ("date", "visitdate", "encounterdate", "notedate", "chartdate"),
    "turn": ("turn", "turnindex", "turnnumber"),
    "start_time": ("starttime", "start"),
    "end_time": ("endtime", "end"),
}
_CARRIED = ("id", "patient", "encounter", "date")
_TIME = re.compile(rf"{CLOCK}|\d{{1,12}}(?:[.,]\d{{1,20}})?(?:[eE][-+]?\d\d?)?")
_TIME_OF_DAY = re.compile(r"[T ]\d\d?:\d\d.*")

# A row's origin, and its cells by role or its fault.
Row = tuple[str, Union[dict[str, Any], InputError]]


@dataclass(slots=True)
class _Size:
    rows: int = 0
    characters: int = 0


def candidates(header: Sequence[Any], named: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns that could play each role."""
    keys = [_key(cell) for cell in header]
    taken = {_key(name) for name in named.values()}
    found = {}
    for role, names in ROLES.items():
        if role in named:
            exact = [index for index, cell in enumerate(header) if str(cell).strip() == named[role]]
            found[role] = exact or [index for index, key in enumerate(keys) if key == _key(named[role])]
        else:
            wanted = {names[0]} if names[0] in keys and names[0] not in taken else set(names) - taken
            found[role] = [index for index, key in enumerate(keys) if key in wanted]
    return {role: indices for role, indices in found.items() if indices}


def columns_of(header: Sequence[Any], named: Mapping[str, str], source: str) -> dict[str, int]:
    """Messages quote no cell: a table without a header has a patient's words in its place."""
    if unknown := sorted(named.keys() - ROLES.keys()):
        raise InputError(f"`{unknown[0]}` is no role of a column; those are {', '.join(ROLES)}")
    found = candidates(header, named)
    for role in ROLES:
        flag = f"--{role.replace('_', '-')}-column"
        if role in named and role not in found:
            raise InputError(f"{source}: no column is called {named[role]!r}")
        if role == "text" and role not in found:
            raise InputError(f"{source}: no column is called `text`; name the one with the text with {flag}")
        if len(found.get(role, ())) > 1:
            numbers = " and ".join(str(index + 1) for index in found[role][:5])
            raise InputError(f"{source}: columns {numbers} could each be the {role}; choose with {flag}")
    return {role: indices[0] for role, indices in found.items()}


def records_of(rows: Callable[[], Iterable[Row]], roles: Iterable[str], name: str, id_is_named: bool) -> Iterator[Item]:
    """`rows` may be called twice, and must give the same rows."""
    if "speaker" in roles:
        yield from _conversations(rows, name, id_is_named)
        return
    for origin, cells in _cleaned(rows()):
        if isinstance(cells, InputError):
            yield origin, cells
        else:
            yield origin, {**_carried(cells), **record_of(cells["text"])}


def _conversations(rows: Callable[[], Iterable[Row]], name: str, id_is_named: bool) -> Iterator[Item]:
    """A first pass sizes each conversation, so that its rows may lie anywhere, and are held only until it is whole."""
    roles, sizes = _sizes(rows, _CARRIED)
    if "id" in roles and not id_is_named and len(sizes) > 1 and all(size.rows == 1 for size in sizes.values()):
        if "encounter" not in roles:
            raise InputError(f"{name}: no two turns share an id; name the conversation's column with --id-column")
        roles, sizes = _sizes(rows, _CARRIED[1:])  # The id numbers the rows.

    pending: dict[tuple, list[tuple[str, dict[str, Any]]]] = defaultdict(list)
    for origin, cells in _spoken(rows()):
        if isinstance(cells, InputError):
            yield origin, cells
            continue
        key = _conversation(cells, roles)
        # A row that names no conversation is not guessed into one.
        names = [cells[role] for role in roles if role in ("id", "encounter")]
        is_alone = bool(names) and all(value is None for value in names)
        if not is_alone and sizes[key].characters > MAX_TEXT_CHARACTERS:
            if sizes[key].rows:
                yield origin, InputError(f"{origin}: the conversation that starts here: {TOO_LONG}")
            sizes[key].rows = 0
            continue
        pending[key].append((origin, cells))
        if is_alone or len(pending[key]) >= sizes[key].rows:
            group = pending.pop(key)
            fields = {"id": None if roles else name, "turns": _turns([cells for _, cells in group])}
            yield group[0][0], {**fields, **_carried({role: group[0][1][role] for role in roles})}
    if pending:
        raise InputError(f"{name}: the table changed while it was read")


def _sizes(rows: Callable[[], Iterable[Row]], wanted: Sequence[str]) -> tuple[list[str], dict[tuple, _Size]]:
    """Those of the wanted roles that the table has, and the size of each conversation that they tell apart."""
    roles: list[str] = []
    sizes: dict[tuple, _Size] = defaultdict(_Size)
    for _, cells in _spoken(rows()):
        if not isinstance(cells, InputError):
            roles = [role for role in wanted if role in cells]
            size = sizes[_conversation(cells, roles)]
            size.rows += 1
            size.characters += len(cells["text"])
    return roles, sizes


def _spoken(rows: Iterable[Row]) -> Iterator[Row]:
    """A row without words is no turn: it may be a total, or a line of units."""
    return (row for row in _cleaned(rows) if isinstance(row[1], InputError) or row[1]["text"].strip())


def _conversation(cells: dict[str, Any], roles: list[str]) -> tuple:
    """Two patients never share one. The date counts only where nothing else tells visits apart."""
    key = tuple(cells[role] for role in roles if role != "date")
    if "date" not in roles or "id" in roles or "encounter" in roles:
        return key
    return *key, _TIME_OF_DAY.sub("", str(cells["date"]))


def _turns(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    for role in ("start_time", "turn"):
        if all(isinstance(_time(cells.get(role)), float) for cells in rows):
            rows = sorted(rows, key=lambda cells: _time(cells[role]))
    turns = [
        {
            "speaker": None if cells["speaker"] is None else speaker_name(str(cells["speaker"])),
            "text": cells["text"],
            **{role: _time(cells.get(role)) for role in ("start_time", "end_time")},
        }
        for cells in rows
    ]
    return [{key: value for key, value in turn.items() if value is not None} for turn in turns]


def _time(cell: Any) -> Any:
    """Seconds if it is a number or a clock's reading; anything else stays as it is."""
    return seconds(str(cell)) if _TIME.fullmatch(str(cell)) else cell


def _carried(cells: dict[str, Any]) -> Record:
    fields = {role: cells[role] for role in _CARRIED if cells.get(role) is not None}
    return {"id": fields["encounter"], **fields} if "encounter" in fields else fields


def _cleaned(rows: Iterable[Row]) -> Iterator[Row]:
    for origin, cells in rows:
        if isinstance(cells, InputError):
            yield origin, cells
            continue
        plain = {role: _plain(cell) for role, cell in cells.items()}
        if isinstance(cells["text"], (bytes, dict, list)):
            yield origin, InputError(f"{origin}: the text must be a string")
        elif any(cell is not None for cell in plain.values()):
            text = cells["text"] if isinstance(cells["text"], str) else plain["text"]
            yield origin, {**plain, "text": "" if text is None else str(text)}


def _plain(cell: Any) -> Optional[Union[str, int, float]]:
    """A typed cell as JSON holds it. A column of whole numbers with a gap comes as floats."""
    if cell is None or isinstance(cell, (float, Decimal)) and cell != cell:
        return None
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, (int, float)):
        return int(cell) if isinstance(cell, int) or cell.is_integer() else cell
    return unicodedata.normalize("NFC", cell.isoformat() if hasattr(cell, "isoformat") else str(cell)).strip() or None


def _key(name: Any) -> str:
    return re.sub(r"[\W_]+", "", normal_form(str(name)[:200]))
