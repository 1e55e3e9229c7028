"""Chooses an output's format, and puts the output in place whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Optional

from filelock import FileLock, Timeout

from clinical_ie.documents.record import InputError
from clinical_ie.formats.base import OutputFormat


def output_format(path: Path, name: Optional[str] = None) -> OutputFormat:
    names = sorted(OutputFormat.list_available())
    if name is None:
        endings = {ending: name for name in names for ending in OutputFormat.by_name(name).extensions}
        name = endings.get(max(filter(path.name.lower().endswith, endings), key=len, default=""))
    if name not in names:
        raise InputError(f"{path}: its extension names no format; choose --output-format from {', '.join(names)}")
    return OutputFormat.by_name(name)()


def refuse_as_output(path: Path, inputs: Iterable[Path]) -> None:
    """Compares files, not names, so a link or another spelling is caught too."""
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is also an input; choose another output")


def is_stream(path: Path) -> bool:
    """A pipe or a device. `/dev/stdout` is one even while it leads to a file."""
    return path.exists() and (not (path.is_file() or path.is_dir()) or path.parent.as_posix() in ("/dev", "/dev/fd"))


@contextmanager
def atomic_output(path: Path, is_folder: bool = False) -> Iterator[Path]:
    """
    Yields a path to create, in a private hidden folder beside `path`, and renames it to `path` once it is complete and
    on disk. What a killed run left there is removed by the next. A folder with anything in it is never replaced: it
    may hold corrected labels.
    """
    if is_folder and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists and is no empty folder; choose another output")
    if not is_folder and path.is_dir():
        raise InputError(f"{path} is a folder, but this format writes a file")
    if is_stream(path):
        yield path  # A pipe or a device cannot be replaced.
        return
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = FileLock(scratch / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path} is being written by another run") from None
    try:
        with lock:
            shutil.rmtree(scratch / "new", ignore_errors=True)
            (scratch / "new").mkdir()
            draft = scratch / "new" / path.name
            yield draft
            for file in filter(Path.is_file, draft.rglob("*") if is_folder else [draft]):
                with open(file, "ab") as written:
                    os.fsync(written.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            os.replace(draft, path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
