"""A terminology whose concepts have vectors."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clinical_ie.documents.record import InputError
from clinical_ie.terminology.matcher import Terminology

_CONCEPTS, _VECTORS = "concepts.json", "vectors.npy"


@dataclass
class KnowledgeGraph:
    """The nodes are the terminology's concepts."""

    terminology: Terminology
    # Shape: (nodes, dim). A node without a vector has zeros.
    vectors: np.ndarray

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.terminology.save(folder / _CONCEPTS)
        np.save(folder / _VECTORS, self.vectors.astype(np.float32))

    @classmethod
    def load(cls, folder: Path) -> "KnowledgeGraph":
        if not (folder / _CONCEPTS).is_file():
            raise InputError(f"{folder}: not a knowledge graph; make one with `clinical-ie build-graph`")
        return cls(Terminology.load(folder / _CONCEPTS), np.load(folder / _VECTORS))

    def type_counts(self) -> Counter[str]:
        return Counter(name for concept in self.terminology.concepts for name in concept.types)
