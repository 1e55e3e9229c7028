"""Symptoms and medications from clinical conversations and notes. Importing the package registers every component."""

import importlib.util
import pkgutil

if importlib.util.find_spec("allennlp") is None:
    raise ImportError(
        "clinical_ie needs AllenNLP. On Python 3.11 and later, run: pip install --no-deps allennlp==2.10.1"
    )

from clinical_ie.documents.record import InputError
from clinical_ie.extraction.extractor import Extractor, load

__all__ = ["Extractor", "InputError", "load"]

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    if not _module.name.endswith("__main__"):
        importlib.import_module(_module.name)
