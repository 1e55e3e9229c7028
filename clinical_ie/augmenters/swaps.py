"""Augmenters that give mentions other words."""

import random
from collections import defaultdict
from functools import cached_property

from clinical_ie.augmenters.augmenter import Augmenter
from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.editing import replace_spans
from clinical_ie.documents.record import Mention, Record, mentions_of, place
from clinical_ie.terminology.sources import read_concepts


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
