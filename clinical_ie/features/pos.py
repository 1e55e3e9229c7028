"""Part-of-speech features from a spaCy pipeline (R-SAT, section 5)."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

import numpy as np
import spacy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Vocabulary
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc

from clinical_ie.documents.words import stable_hash
from clinical_ie.features.array_indexer import ArrayIndexer
from clinical_ie.features.resources import archived

_UNUSED_COMPONENTS = ["parser", "senter", "ner", "lemmatizer", "attribute_ruler"]
_LONGEST_SENTENCE = 256


@TokenIndexer.register("pos")
class PosIndexer(ArrayIndexer):
    """
    An id below `num_tags` for each word's tag, and 0 for a marker. Embed it with `embedding`. `pipeline` is the name of
    an installed spaCy pipeline, or its folder; it goes into the archive. Fine tags come before universal ones.

    Sentences are tagged one by one, and the last `cache_size` are remembered: an epoch that reads the data again tags
    only those that augmentation changed.
    """

    def __init__(
        self, pipeline: str, num_tags: int = 96, cache_size: int = 500_000, serialization_dir: Optional[str] = None
    ) -> None:
        super().__init__()
        self._nlp = archived(
            serialization_dir, f"pos-{stable_hash(pipeline):08x}", lambda to: _copy_tagger(pipeline, to), spacy.load
        )
        self._attribute = "tag_" if self._nlp.has_pipe("tagger") else "pos_"
        tags = self._nlp.get_pipe("tagger").labels if self._nlp.has_pipe("tagger") else UNIVERSAL_TAGS
        self._ids = {tag: number for number, tag in enumerate(sorted(tags), start=1)}
        if len(self._ids) >= num_tags:
            raise ConfigurationError(f"{pipeline} has {len(self._ids)} tags: set num_tags to {len(self._ids) + 1}")
        self._cache: OrderedDict[bytes, bytes] = OrderedDict()
        self._cache_size = cache_size

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
        sentences = [(start, words, _digest(words)) for start, words in _sentences(tokens)]
        new = {key: words for _, words, key in sentences if key not in self._cache}
        docs = self._nlp.pipe((Doc(self._nlp.vocab, words=words) for words in new.values()), batch_size=64)
        for key, doc in zip(new, docs):
            self._cache[key] = np.array(
                [self._ids.get(getattr(w, self._attribute), 0) for w in doc], np.int16
            ).tobytes()
        tags = np.zeros(len(tokens), dtype=np.int64)
        for start, words, key in sentences:
            tags[start : start + len(words)] = np.frombuffer(self._cache[key], np.int16)
            self._cache.move_to_end(key)
        while len(self._cache) > self._cache_size:
            self._cache.popitem(last=False)
        return {"tokens": tags}


def _copy_tagger(pipeline: str, folder: Path) -> None:
    """Runs before the pipeline has seen any text: spaCy saves every word that it has met."""
    try:
        nlp = spacy.load(pipeline, exclude=_UNUSED_COMPONENTS)
    except OSError:
        raise ConfigurationError(f"{pipeline} is neither an installed spaCy pipeline nor the folder of one") from None
    if not (nlp.has_pipe("tagger") or nlp.has_pipe("morphologizer")):
        raise ConfigurationError(f"{pipeline} has neither a tagger nor a morphologizer")
    nlp.to_disk(folder)


def _sentences(tokens: list[Token]) -> Iterator[tuple[int, list[str]]]:
    """Runs of words, each with its position, that end at a marker, a line's end or a final stop."""
    words: list[str] = []
    for index, token in enumerate([*tokens, Token()]):
        is_marker, starts_line = token.idx is None, (token.type_id or 0) % 2
        if words and (is_marker or starts_line or words[-1] in ".?!" or len(words) == _LONGEST_SENTENCE):
            yield index - len(words), words
            words = []
        if not is_marker:
            # spaCy cannot hold a lone surrogate, which JSON can.
            words.append(token.text.encode("utf-8", "replace").decode())


def _digest(words: list[str]) -> bytes:
    return hashlib.blake2b("\n".join(words).encode(), digest_size=16).digest()
