"""Puts generated phrases into real records."""

import random
from bisect import bisect_left, bisect_right

from clinical_ie.augmenters.augmenter import Augmenter
from clinical_ie.augmenters.style import RawTranscript
from clinical_ie.corpora.phrases import expand, parse
from clinical_ie.documents.editing import insert_records
from clinical_ie.documents.record import Record, place, turns_of
from clinical_ie.documents.words import sentence_ends


@Augmenter.register("insert_phrases")
class InsertPhrases(Augmenter):
    """
    Inserts about one phrase of the grammar for every `spacing` characters. A model that meets them only in records of
    their own learns to tell the two kinds apart, and overlooks the same wordings in a real visit.
    """

    def __init__(self, spacing: int = 700, probability: float = 1.0) -> None:
        super().__init__(probability)
        self._spacing = spacing

    def change(self, record: Record) -> Record:
        text = "".join(turn["text"] for turn in turns_of(record))
        places = _breaks(record)
        count = min(int(len(text) / self._spacing + random.random()), len(places))
        if not count or "entities" not in record:
            return record
        rule = "$exchange" if "turns" in record else "$note_part"
        phrases = {at: parse(expand(rule)) for at in random.sample(places, count)}
        if text.islower():
            phrases = {at: RawTranscript().change(phrase) for at, phrase in phrases.items()}
        return insert_records(record, phrases)


def _breaks(record: Record) -> list[tuple[int, int]]:
    """Places that part no question from its answer, and no entity from its properties."""
    breaks = []
    for index, turn in enumerate(turns_of(record)):
        if turn.get("speaker") == "doctor":
            breaks.append((index, 0))
        if "?" not in turn["text"] or "turns" not in record:
            breaks += [(index, end) for end in sentence_ends(turn["text"])]
    for mention in (*record.get("entities", ()), *record.get("unlinked", ())):
        places = [place(member) for member in (mention, *mention.get("properties", ()))]
        low, high = min(places)[:2], max((turn, end) for turn, _, end in places)
        del breaks[bisect_right(breaks, low) : bisect_left(breaks, high)]
    return breaks
