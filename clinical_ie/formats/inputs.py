"""From the files and folders that a user names to valid records."""

import logging
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Optional

from clinical_ie.documents.record import InputError, Record, without_labels
from clinical_ie.documents.validation import validate
from clinical_ie.formats.base import InputFormat, Item, ReadOptions, beside
from clinical_ie.formats.brat import MAPPING_FILE
from clinical_ie.formats.decoding import UNDECODABLE, open_text

logger = logging.getLogger(__name__)

ErrorHandler = Callable[[InputError], None]

# What brat keeps beside its documents.
_COMPANIONS = (".conf", ".meta")
STANDARD_STREAM = "-"


def stop(error: InputError) -> None:
    raise error


@dataclass
class _Source:
    format: InputFormat
    name: str
    paths: list[Path]

    def items(self) -> Iterator[Item]:
        origin = str(self.paths[0])
        try:
            yield from self.format.read_together(self.paths, self.name)
        except InputError as error:
            yield origin, error
        except UnicodeError:
            yield origin, InputError(f"{origin}: {UNDECODABLE}")
        except OSError as error:
            yield origin, InputError(f"{error.filename or origin}: cannot be read: {error.strerror}")


class _Stream:
    """
    Standard input or a pipe. Readers go over their input more than once, so it is copied to a file without a name,
    which no kill can leave behind. Unless a format is given, it is JSONL if it starts with `{`, and otherwise text.
    """

    def __init__(self, forced: Optional[InputFormat], formats: dict[str, InputFormat], path: Path) -> None:
        self._forced, self._formats, self._path = forced, formats, path
        self._is_standard = str(path) == STANDARD_STREAM
        self.name = "stdin" if self._is_standard else path.stem
        self.paths = [Path("/dev/stdin") if self._is_standard else path]

    def items(self) -> Iterator[Item]:
        shown = "standard input" if self._is_standard else str(self._path)
        with (
            TemporaryFile() as copy,
            nullcontext(sys.stdin.buffer) if self._is_standard else open(self._path, "rb") as pipe,
        ):
            shutil.copyfileobj(pipe, copy)
            copy.seek(0)
            path = Path(f"/dev/fd/{copy.fileno()}")
            with open_text(path, errors="replace") as file:
                start = file.read(1000).lstrip()
            format = self._forced or self._formats["jsonl" if start.startswith("{") else "text"]
            for origin, item in _Source(format, self.name, [path]).items() if os.path.getsize(path) else ():
                if isinstance(item, InputError):
                    item = InputError(str(item).replace(str(path), shown, 1))
                yield origin.replace(str(path), shown, 1), item


class Inputs:
    """
    Finds the files at once, and reads them lazily, in the order given; a folder's files go by name, without the hidden
    ones. A file that is one record gets its path below the folder, without the extension, as its id.
    """

    def __init__(
        self, paths: Iterable[Path], options: Optional[ReadOptions] = None, default_format: Optional[str] = None
    ) -> None:
        options = options or ReadOptions()
        self._formats = {name: InputFormat.by_name(name)(options) for name in InputFormat.list_available()}
        self._by_extension = {ending: format for format in self._formats.values() for ending in format.extensions}
        self._by_extension |= dict.fromkeys(self._formats["text"].extensions, self._formats["text"])
        try:
            "".encode(options.encoding or "utf-8")
        except LookupError:
            raise InputError(f"{options.encoding} is not the name of an encoding") from None
        if options.format is not None and options.format not in self._formats:
            raise InputError(f"the input format must be one of {', '.join(sorted(self._formats))}")
        self._forced = self._formats.get(options.format)
        self._sources: dict[object, Any] = {}
        self._skipped: Counter[str] = Counter()
        for path in paths:
            if str(path) == STANDARD_STREAM or path.is_fifo() or path.is_char_device():
                self._sources[len(self._sources)] = _Stream(self._forced, self._formats, path)
            elif path.is_dir():
                self._add_folder(path)
            elif not path.exists():
                raise InputError(f"{path}: there is no such file or folder")
            elif format := self._forced or self._format_of(path) or self._formats.get(default_format):
                self._add(path, format, path.stem)
            else:
                known = ", ".join(sorted(self._by_extension))
                raise InputError(f"{path}: the extension is none of {known}; name the format with --input-format")

    @property
    def files(self) -> list[Path]:
        """Every file that may be read."""
        paths = [path for source in self._sources.values() for path in source.paths]
        annotations = [path for path in paths if path.suffix.lower() == ".ann"]
        return paths + [beside(path, extension) for path in annotations for extension in (".txt", ".meta")]

    def records(self, on_error: ErrorHandler = stop, ignore_labels: bool = False) -> Iterator[tuple[str, Record]]:
        """Yields each valid record with its origin, and hands errors to `on_error`. A missing id becomes `FILE:N`."""
        for source in self._sources.values():
            for number, (origin, item) in enumerate(source.items(), start=1):
                try:
                    if isinstance(item, InputError):
                        raise item
                    item = without_labels(item) if ignore_labels and isinstance(item, dict) else item
                    validate(item, origin)
                except InputError as error:
                    on_error(error)
                else:
                    unnamed = item.get("id") in (None, "")
                    yield origin, {**item, "id": f"{source.name}:{number}"} if unnamed else item
        for cause, count in sum((format.left_out for format in self._formats.values()), self._skipped).items():
            logger.warning("left out: %d %s", count, cause)

    def _format_of(self, path: Path) -> Optional[InputFormat]:
        if path.suffix.lower() == ".txt" and beside(path, ".ann").exists():
            return self._formats["brat"]
        return self._by_extension.get(path.suffix.lower())

    def _add(self, path: Path, format: InputFormat, name: str) -> None:
        shared_name = format.document_name(name)
        key = len(self._sources) if shared_name is None else (format, path.parent, shared_name)
        self._sources.setdefault(key, _Source(format, shared_name or name, [])).paths.append(path)

    def _add_folder(self, folder: Path) -> None:
        files = [path for path in _files_below(folder) if not _is_companion(path)]
        if self._forced:
            chosen = [path for path in files if path.suffix.lower() in self._forced.extensions] or files
            formats = dict.fromkeys(chosen, self._forced)
        else:
            formats = {path: format for path in files if (format := self._format_of(path))}
        if not formats:
            raise InputError(f"{folder}: no file here ends in {', '.join(sorted(self._by_extension))}")
        for path in files:
            if path in formats:
                self._add(path, formats[path], path.relative_to(folder).with_suffix("").as_posix())
            else:
                self._skipped[f"files with the extension {path.suffix.lower()!r}"] += 1


def _is_companion(path: Path) -> bool:
    return path.suffix in _COMPANIONS or path.name == MAPPING_FILE


def _files_below(folder: Path) -> Iterator[Path]:
    """`~$` starts the lock file of an open Office document. A link to a folder is followed, unless it leads back up."""
    for name in sorted(os.listdir(folder)):
        path = folder / name
        if name.startswith((".", "~$", "__MACOSX")):
            continue
        if path.is_file() or not path.exists():
            yield path
        elif path.is_dir() and not (
            path.is_symlink() and any(path.samefile(parent) for parent in path.absolute().parents)
        ):
            yield from _files_below(path)
