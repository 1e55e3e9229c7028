"""Random changes to training records that leave their labels true."""

import random
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

from allennlp.common import Registrable

from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.editing import replace_spans
from clinical_ie.documents.record import Mention, Record, mentions_of, place, turns_of
from clinical_ie.features.terminology_sources import read_concepts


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


@Augmenter.register("swap_labels")
class SwapLabels(Augmenter):
    """
    Gives a `share` of the entities of one type another label, with words seen earlier for that label alone. Labels are
    drawn evenly, so rare ones gain most. An entity with a location keeps its label, which the location may decide.
    """

    def __init__(self, entity_type: str = "symptom", share: float = 0.3, probability: float = 0.5) -> None:
        super().__init__(probability)
        self._entity_type, self._share = entity_type, share
        self._phrases: dict[str, list[str]] = defaultdict(list)
        self._labels: dict[str, set[str]] = defaultdict(set)

    def __call__(self, record: Record) -> Record:
        for entity in self._entities(record):
            phrase = entity["text"].lower()
            if entity["label"] not in self._labels[phrase]:
                self._labels[phrase].add(entity["label"])
                self._phrases[entity["label"]].append(phrase)
        return super().__call__(record)

    def change(self, record: Record) -> Record:
        labels, replacements, new_labels = list(self._phrases), {}, {}
        for entity in self._entities(record):
            located = any(prop["type"] == "location" for prop in entity.get("properties", ()))
            phrase = random.choice(self._phrases[label := random.choice(labels)])
            # Words that have several labels, such as `pain`, take theirs from the visit: they stay, and are not lent.
            clear = len(self._labels[phrase]) == len(self._labels[entity["text"].lower()]) == 1
            if clear and not located and random.random() < self._share:
                replacements[place(entity)] = phrase.capitalize() if entity["text"][0].isupper() else phrase
                new_labels[place(entity)] = label
        changed = replace_spans(record, replacements)
        for before, after in zip(self._entities(record), self._entities(changed)):
            if after["text"] == replacements.get(place(before)):
                after["label"] = new_labels[place(before)]
        return changed

    def _entities(self, record: Record) -> list[Mention]:
        return [e for e in record.get("entities", ()) if e["type"] == self._entity_type and e.get("label")]


@Augmenter.register("swap_terms")
class SwapTerms(Augmenter):
    """Replaces entities with this `label` by one-word names from terminology files, to teach what a name looks like."""

    def __init__(self, sources: list[str], label: str = "drug_name", probability: float = 0.3) -> None:
        super().__init__(probability)
        self._sources, self._label = sources, label

    @cached_property
    def _names(self) -> list[str]:
        """Read on first use: loading an archive builds this too, when the files may be gone."""
        return [concept.name for concept in read_concepts(map(resolve, self._sources)) if concept.name.isalpha()]

    def change(self, record: Record) -> Record:
        chosen: dict[str, str] = {}
        replacements = {}
        for entity in record.get("entities", ()):
            if entity.get("label") == self._label:
                name = chosen.setdefault(entity["text"].lower(), random.choice(self._names))
                replacements[place(entity)] = name.capitalize() if entity["text"][0].isupper() else name.lower()
        return replace_spans(record, replacements)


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
