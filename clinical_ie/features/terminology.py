"""Tags for the terms of terminologies."""

import json
from typing import Optional

import numpy as np
from allennlp.data import Token, TokenIndexer, Vocabulary

from clinical_ie.documents.words import stable_hash
from clinical_ie.features.array_indexer import ArrayIndexer
from clinical_ie.features.resources import archived
from clinical_ie.terminology.matcher import Terminology

_DEFAULT_TYPES = ["medication", "symptom", "disease"]


@TokenIndexer.register("terminology")
class TerminologyIndexer(ArrayIndexer):
    """
    BIO tags by type for the terms of `sources` (RNNG, "Terminology-based features"): 0 outside a term, then a begin and
    an inside id for each of `types`, then one such pair for all other types. Embed the `2 * len(types) + 3` ids with
    `embedding`. A term of several types takes the one that comes first in `types`. The terms go into the archive.
    """

    def __init__(
        self,
        sources: list[str],
        types: Optional[list[str]] = None,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__()
        self._ranks = {name: rank for rank, name in enumerate(types or _DEFAULT_TYPES)}
        self._terminology = archived(
            serialization_dir,
            f"terminology-{stable_hash(json.dumps(sources)):08x}.json",
            lambda path: Terminology.from_files(sources).save(path),
            Terminology.load,
        )

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
        tags = np.zeros(len(tokens), dtype=np.int64)
        for start, end, concepts in self._terminology.match([token.text for token in tokens]):
            rank = min(self._ranks.get(name, len(self._ranks)) for concept in concepts for name in concept.types)
            tags[start], tags[start + 1 : end] = 2 * rank + 1, 2 * rank + 2
        return {"tokens": tags}
