"""Random changes to training records that leave their labels true."""

import random
from collections import defaultdict
from itertools import pairwise

from allennlp.common import Registrable

from clinical_ie.documents.editing import replace_spans
from clinical_ie.documents.record import Record, mentions_of, place, turns_of


class Augmenter(Registrable):
    """Changes a record with some `probability`. It returns a copy, and leaves its argument as it was."""

    def __init__(self, probability: float) -> None:
        self._probability = probability

    def __call__(self, record: Record) -> Record:
        return self.change(record) if random.random() < self._probability else record

    def change(self, record: Record) -> Record:
        raise NotImplementedError


@Augmenter.register("swap_mentions")
class SwapMentions(Augmenter):
    """
    Swaps the words of mentions for those of others with the same type and label, read earlier. Repeats of a mention
    get the same words. `types` are the entity and property types to swap.
    """

    def __init__(self, types: list[str], probability: float = 0.5) -> None:
        super().__init__(probability)
        self._types = set(types)
        self._seen: dict[tuple, dict[str, None]] = defaultdict(dict)

    def __call__(self, record: Record) -> Record:
        for mention in mentions_of(record):
            if mention["type"] in self._types:
                self._seen[mention["type"], mention.get("label")][mention["text"]] = None
        return super().__call__(record)

    def change(self, record: Record) -> Record:
        chosen: dict[str, str] = {}
        replacements = {}
        for mention in mentions_of(record):
            if mention["type"] in self._types:
                other = random.choice(list(self._seen[mention["type"], mention.get("label")]))
                replacements[place(mention)] = chosen.setdefault(mention["text"].lower(), other)
        return replace_spans(record, replacements)


@Augmenter.register("change_case")
class ChangeCase(Augmenter):
    """Writes the whole record in lower case or, less often, in capitals."""

    def __init__(self, probability: float = 0.15) -> None:
        super().__init__(probability)

    def change(self, record: Record) -> Record:
        convert = str.lower if random.random() < 0.75 else str.upper
        edges = [{0, len(turn["text"])} for turn in turns_of(record)]
        for turn, start, end in map(place, mentions_of(record)):
            edges[turn] |= {start, end}
        replacements = {
            (index, start, end): convert(turn["text"][start:end])
            for index, turn in enumerate(turns_of(record))
            for start, end in pairwise(sorted(edges[index]))
        }
        return replace_spans(record, replacements)


@Augmenter.register("hide_speakers")
class HideSpeakers(Augmenter):
    """Removes the speakers, as in a transcript whose speakers have numbers or names."""

    def __init__(self, probability: float = 0.05) -> None:
        super().__init__(probability)

    def change(self, record: Record) -> Record:
        if "turns" not in record:
            return record
        return {**record, "turns": [{**turn, "speaker": None} for turn in record["turns"]]}
