"""Augmenters that change how a record is written, and keep its words."""

import random
import re
from collections.abc import Callable
from itertools import pairwise

from clinical_ie.augmenters.augmenter import Augmenter
from clinical_ie.documents.editing import replace_spans
from clinical_ie.documents.record import Record, mentions_of, place, turns_of


@Augmenter.register("change_case")
class ChangeCase(Augmenter):
    """Writes the whole record in lower case or, less often, in capitals."""

    def __init__(self, probability: float = 0.15) -> None:
        super().__init__(probability)

    def change(self, record: Record) -> Record:
        return _recased(record, str.lower if random.random() < 0.75 else str.upper)


@Augmenter.register("raw_transcript")
class RawTranscript(Augmenter):
    """Writes a conversation as a speech recognizer may: `do n't` in two words, fillers, and often no punctuation."""

    def __init__(self, probability: float = 0.2) -> None:
        super().__init__(probability)

    def change(self, record: Record) -> Record:
        if "turns" not in record:
            return record
        keeps_punctuation = random.random() < 0.5
        inside = {(turn, at) for turn, start, end in map(place, mentions_of(record)) for at in range(start, end)}
        replacements = {}
        for index, turn in enumerate(record["turns"]):
            for match in re.finditer(r"(?P<mark>[,.?!](?= |$))|(?P<not>n't)| ", turn["text"]):
                where = (index, *match.span())
                if where[:2] in inside:
                    continue
                if match["not"]:
                    replacements[where] = " n't"
                elif match["mark"] and not keeps_punctuation:
                    replacements[where] = ""
                elif match[0] == " " and random.random() < 0.03:
                    filler = random.choice(("uh", "um", "you know", "like"))
                    replacements[where] = f" , {filler} , " if keeps_punctuation else f" {filler} "
        return _recased(replace_spans(record, replacements), str.lower)


@Augmenter.register("hide_speakers")
class HideSpeakers(Augmenter):
    """Removes the speakers, as in a transcript whose speakers have numbers or names."""

    def __init__(self, probability: float = 0.05) -> None:
        super().__init__(probability)

    def change(self, record: Record) -> Record:
        if "turns" not in record:
            return record
        return {**record, "turns": [{**turn, "speaker": None} for turn in record["turns"]]}


def _recased(record: Record, convert: Callable[[str], str]) -> Record:
    edges = [{0, len(turn["text"])} for turn in turns_of(record)]
    for turn, start, end in map(place, mentions_of(record)):
        edges[turn] |= {start, end}
    replacements = {
        (index, start, end): convert(turn["text"][start:end])
        for index, turn in enumerate(turns_of(record))
        for start, end in pairwise(sorted(edges[index]))
    }
    return replace_spans(record, replacements)
