"""Loads a model archive. AllenNLP's own loader would unpack it unchecked."""

import gzip
import re
import shutil
import tarfile
import zlib
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.models.archival import CONFIG_NAME, Archive, load_archive

from clinical_ie.documents.record import InputError
from clinical_ie.models.record_model import RecordModel

READY_MODEL = Path(__file__).parent.parent / "ready" / "model.tar.gz"


def ready_model() -> Path:
    if not READY_MODEL.is_file():
        raise InputError("this installation has no ready model; name the model.tar.gz of a training run")
    return READY_MODEL


def cuda_device(device: str) -> int:
    """AllenNLP's number for `cpu`, `cuda`, `cuda:1` or `1`."""
    if device.lower() in ("cpu", "-1"):
        return -1
    match = re.fullmatch(r"cuda|(?:cuda:)?(\d{1,3})", device.lower())
    if not match:
        raise InputError("the device must be cpu, cuda or cuda:N")
    if int(match[1] or 0) >= torch.cuda.device_count():
        raise InputError(f"there is no device {device}: PyTorch sees {torch.cuda.device_count()} GPUs")
    return int(match[1] or 0)


def load_checked(path: Path, device: int = -1) -> Archive:
    """From a `model.tar.gz`, or the folder of a training run. It never downloads."""
    if not path.exists():
        raise InputError(f"{path}: there is no such model")
    with TemporaryDirectory() as scratch:
        folder = path if path.is_dir() else _unpacked(path, Path(scratch))
        if not (folder / CONFIG_NAME).is_file():
            raise InputError(f"{path}: not a model archive: it has no {CONFIG_NAME}")
        try:
            archive = load_archive(folder.absolute(), cuda_device=device)
        except ConfigurationError as error:
            raise InputError(f"{path}: {error}") from None
    if not isinstance(archive.model, RecordModel) or not archive.model.entity_types:
        raise InputError(f"{path}: this model does not extract entities")
    return archive


def _unpacked(path: Path, folder: Path) -> Path:
    """Only plain files and folders are made, so no later member can be written through a link."""
    try:
        with tarfile.open(path, "r:gz") as archive:
            for member in archive:
                name = PureWindowsPath(member.name)  # It splits at both kinds of slash, and knows drives.
                if name.anchor or ".." in name.parts or not (member.isfile() or member.isdir()):
                    raise InputError(f"{path}: refused: a member is a link or device, or lies outside the archive")
                target = folder.joinpath(*name.parts)
                if content := archive.extractfile(member):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with open(target, "wb") as file:
                        shutil.copyfileobj(content, file)
    except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error):
        raise InputError(f"{path}: not a model archive, or a damaged one") from None
    return folder
