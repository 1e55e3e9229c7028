"""The spaCy pipeline component `clinical_ie`."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Optional

from spacy.language import Language
from spacy.tokens import Doc

from clinical_ie.documents.record import Mention, Record, place
from clinical_ie.extraction.extractor import Extractor, load
from clinical_ie.formats.text import Utterance, conversation_in
from clinical_ie.formats.turns import speaker_name

SPAN_KEY = "clinical_ie"

Doc.set_extension(SPAN_KEY, default=None, force=True)


class SpacyExtractor:
    """
    `doc.spans["clinical_ie"]` gets a span an entity, labelled with its type, and `doc._.clinical_ie` the entities
    themselves, in the same order. Their offsets count characters of `doc.text`, also in a conversation.
    """

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: Optional[int] = None) -> Iterator[Doc]:
        """The extractor sizes its own batches."""
        ahead, behind = tee((doc, conversation_in(doc.text)) for doc in docs)
        results = self._extractor.pipe(_record(doc.text, found) for doc, found in ahead)
        for result, (doc, found) in zip(results, behind):
            starts = [utterance.start for utterance in found] if found else [0]
            entities = [_in_document(entity, starts) for entity in result["entities"]]
            doc.spans[SPAN_KEY] = [
                doc.char_span(entity["start"], entity["end"], label=entity["type"], alignment_mode="expand")
                for entity in entities
            ]
            doc._.set(SPAN_KEY, entities)
            yield doc


@Language.factory(SPAN_KEY, default_config={"models": [], "device": "cpu", "min_confidence": 0.0, "terminology": []})
def make_component(
    nlp: Language, name: str, models: list, device: str, min_confidence: float, terminology: list
) -> SpacyExtractor:
    return SpacyExtractor(load(*models, device=device, min_confidence=min_confidence, terminology=terminology))


def _record(text: str, found: Optional[list[Utterance]]) -> Record:
    """Turns keep their white space, so that an offset in one is a fixed distance from that in the text."""
    if not found:
        return {"text": text}
    return {"turns": [{"speaker": speaker_name(who or ""), "text": text[start:end]} for who, start, end, _ in found]}


def _in_document(mention: Mention, starts: list[int]) -> Mention:
    turn, start, end = place(mention)
    moved = {key: value for key, value in mention.items() if key != "turn"}
    moved |= {"start": starts[turn] + start, "end": starts[turn] + end}
    if "properties" in mention:
        moved["properties"] = [_in_document(prop, starts) for prop in mention["properties"]]
    return moved
