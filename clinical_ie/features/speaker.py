"""The speaker as a feature."""

import numpy as np
from allennlp.data import Token, TokenIndexer, Vocabulary

from clinical_ie.features.array_indexer import ArrayIndexer


@TokenIndexer.register("speaker")
class SpeakerIndexer(ArrayIndexer):
    """One of 10 ids for the speaker's role and for whether the token starts a line. Embed it with `embedding`."""

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
        return {"tokens": np.array([token.type_id or 0 for token in tokens], dtype=np.int64)}
