"""The base class of augmenters."""

import random

from allennlp.common import Registrable

from clinical_ie.documents.record import Record


class Augmenter(Registrable):
    """Changes a record with some `probability`. It returns a copy, and leaves its argument as it was."""

    def __init__(self, probability: float) -> None:
        self._probability = probability

    def __call__(self, record: Record) -> Record:
        return self.change(record) if random.random() < self._probability else record

    def change(self, record: Record) -> Record:
        raise NotImplementedError
