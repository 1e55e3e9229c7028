"""Finds the terms of terminologies in text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Union

from clinical_ie.documents.words import WORD, normal_form
from clinical_ie.terminology.sources import Concept, read_concepts

_ROOT = 0


class Match(NamedTuple):
    """The words from `start` up to, but not including, `end` name these concepts."""

    start: int
    end: int
    concepts: tuple[Concept, ...]


class Terminology:
    """
    A trie of terms, word by word, that ignores case and accents. A term also matches with a plural `s` and with spaces
    for its hyphens. Words that are the name of some concepts stand for those alone; next come synonyms, then variants.
    """

    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.concepts = list(concepts)
        self._next: dict[tuple[int, str], int] = {}
        terms = [
            [(_forms(concept.name), concept) for concept in self.concepts],
            [(_forms(synonym), concept) for concept in self.concepts for synonym in concept.synonyms],
        ]
        terms.append([(variant, concept) for forms, concept in terms[0] + terms[1] for variant in _variants(forms)])
        self._named: dict[int, tuple[Concept, ...]] = {}
        for rank in reversed(terms):
            named: dict[int, dict[str, Concept]] = {}
            for forms, concept in rank:
                named.setdefault(self._insert(forms), {})[concept.id] = concept
            self._named |= {node: tuple(by_id.values()) for node, by_id in named.items() if node != _ROOT}

    @classmethod
    def from_files(cls, paths: Iterable[Union[str, PathLike]]) -> "Terminology":
        """From OBO, TSV and CSV files. Where a term has several concepts, they come in the order of the files."""
        return cls(read_concepts(paths))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self.concepts), encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "Terminology":
        """Reads what `save` wrote. A config's readers and model share one copy."""
        return _from_json(path.read_bytes())

    def match(self, words: Sequence[str]) -> list[Match]:
        """The longest term at each place, from the left, without overlap. `words` are split as by `words.WORD`."""
        forms = list(map(normal_form, words))
        matches: list[Match] = []
        for start, form in enumerate(forms):
            if (_ROOT, form) in self._next and not (matches and start < matches[-1].end):
                matches += list(self._terms_at(forms, start))[-1:]
        return matches

    def lookup(self, text: str) -> tuple[Concept, ...]:
        """The concepts that the whole text names: none, one or, if it is ambiguous, several."""
        forms = _forms(text)
        return next((match.concepts for match in self._terms_at(forms, 0) if match.end == len(forms)), ())

    def _terms_at(self, forms: list[str], start: int) -> Iterator[Match]:
        node = _ROOT
        for index in range(start, len(forms)):
            node = self._next.get((node, forms[index]), _ROOT)
            if node == _ROOT:
                return
            if node in self._named:
                yield Match(start, index + 1, self._named[node])

    def _insert(self, forms: list[str]) -> int:
        node = _ROOT
        for form in forms:
            node = self._next.setdefault((node, form), len(self._next) + 1)
        return node


def _forms(text: str) -> list[str]:
    return list(map(normal_form, WORD.findall(text)))


def _variants(forms: list[str]) -> Iterator[list[str]]:
    if forms and len(forms[-1]) > 3 and forms[-1].isalpha() and not forms[-1].endswith("s"):
        yield [*forms[:-1], forms[-1] + "s"]
    if "-" in forms and all(form == "-" or form.isalnum() for form in forms):
        yield [form for form in forms if form != "-"]


@lru_cache(maxsize=1)
def _from_json(saved: bytes) -> Terminology:
    return Terminology(Concept(id, name, *map(tuple, lists)) for id, name, *lists in json.loads(saved))
