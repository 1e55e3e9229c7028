"""The public files behind each corpus: sources.json pins their repository, commit and SHA-256."""

import hashlib
import json
import os
from pathlib import Path
from typing import Optional
from urllib.parse import quote

import requests
from tqdm import tqdm

from clinical_ie.documents.record import InputError
from clinical_ie.formats.outputs import atomic_output

DEFAULT_MIRROR = "https://raw.githubusercontent.com"
MANIFEST = Path(__file__).with_name("sources.json")

_MAX_FILE_BYTES = 64 << 20


def cache_folder() -> Path:
    return Path(os.environ.get("CLINICAL_IE_CACHE") or Path.home() / ".cache" / "clinical_ie")


def source_files(name: str, source: Optional[Path] = None, mirror: str = DEFAULT_MIRROR) -> dict[str, Path]:
    """
    A source's checked files, by their path in it. They lie in `source/NAME`, or in `source` itself. With no `source`
    they lie in the cache, and those missing or damaged there are downloaded.
    """
    entry = json.loads(MANIFEST.read_text(encoding="utf-8"))[name]
    if source is not None:
        folder = source / name if (source / name).is_dir() else source
        for file, digest in entry["files"].items():
            if not _has_digest(folder / file, digest):
                fault = "differs from" if (folder / file).exists() else "is missing; it comes from"
                raise InputError(f"{folder / file} {fault} {entry['repository']} at commit {entry['commit']}")
    else:
        folder = cache_folder() / "raw" / name
        base = f"{mirror.rstrip('/')}/{entry['repository']}/{entry['commit']}/{entry.get('folder', '')}"
        missing = {file: digest for file, digest in entry["files"].items() if not _has_digest(folder / file, digest)}
        with requests.Session() as session:
            for file, digest in tqdm(missing.items(), desc=name, unit=" files", disable=None if missing else True):
                _download(session, base + quote(file), folder / file, digest)
    return {file: folder / file for file in entry["files"]}


def _has_digest(path: Path, digest: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest


def _download(session: requests.Session, url: str, path: Path, digest: str) -> None:
    try:
        with session.get(url, stream=True, timeout=60) as response, atomic_output(path) as draft:
            response.raise_for_status()
            with open(draft, "wb") as file:
                for piece in response.iter_content(1 << 16):
                    if file.tell() > _MAX_FILE_BYTES:
                        break
                    file.write(piece)
            if not _has_digest(draft, digest):
                raise InputError(f"{url} does not have the expected SHA-256, so it was not kept")
    except requests.RequestException as error:
        cause = type(error).__name__ if error.response is None else f"status {error.response.status_code}"
        raise InputError(f"{url} could not be downloaded ({cause}); --source takes the files from a folder") from None
