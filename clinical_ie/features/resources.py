"""
Files that a component needs besides its weights. They are copied to `resources/` in the training folder, which the
configs put in the archive, so that an archive works once the originals are gone.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Optional, TypeVar

T = TypeVar("T")


def archived(
    serialization_dir: Optional[str], name: str, write: Callable[[Path], object], read: Callable[[Path], T]
) -> T:
    """
    Reads `resources/name`, a file or a folder, after making it with `write` if it is not there yet. AllenNLP passes
    `serialization_dir` to any constructor that asks for it. `read` must load all it needs: an archive is unpacked into
    a folder that is soon deleted.
    """
    if serialization_dir is None:
        with tempfile.TemporaryDirectory() as scratch:
            return archived(scratch, name, write, read)
    path = Path(serialization_dir) / "resources" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=serialization_dir) as scratch:
            write(Path(scratch) / name)
            try:
                os.replace(Path(scratch) / name, path)
            except OSError:
                if not path.exists():  # Otherwise another training process was first.
                    raise
    return read(path)


def has_trained_weights(serialization_dir: Optional[str]) -> bool:
    """Whether AllenNLP is about to load weights from this folder, so that pretrained ones are not needed."""
    return serialization_dir is not None and any(
        (Path(serialization_dir) / n).exists() for n in ("weights.th", "best.th")
    )
