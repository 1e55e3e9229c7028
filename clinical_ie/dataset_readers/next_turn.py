"""Examples for pre-training: a snippet of a conversation, and the turn that follows it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from allennlp.data import DatasetReader, Field, Instance
from allennlp.data.fields import TensorField

from clinical_ie.dataset_readers.record_reader import RecordReader
from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.record import turns_of
from clinical_ie.documents.words import normal_form, stable_hash


@DatasetReader.register("next_turn")
class NextTurnReader(RecordReader):
    """
    Makes an instance for each turn but the first. Its input is the `context_turns` turns before it, and its target,
    `next_turn`, holds hashes of the turn's first `target_tokens` tokens, from its speaker's marker to its end marker.
    """

    def __init__(self, context_turns: int = 2, target_tokens: int = 32, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._context_turns, self._target_tokens = context_turns, target_tokens

    def _training_instances(self, document: TokenizedRecord) -> Iterator[Instance]:
        turns = [turn for turn in turns_of(document.record) if turn["text"].strip()]
        self.problems["records have fewer than two turns, and give no example"] += len(turns) < 2
        for index in range(1, len(turns)):
            snippet = TokenizedRecord({"turns": turns[max(index - self._context_turns, 0) : index]}, self._tokenizer)
            target = TokenizedRecord({"turns": [turns[index]]}, self._tokenizer).tokens[: self._target_tokens]
            hashes = np.array([stable_hash(normal_form(token.text)) for token in target], dtype=np.int64)
            yield Instance(self._inputs(snippet) | {"next_turn": TensorField(hashes, padding_value=-1)})

    def _targets(self, document: TokenizedRecord) -> dict[str, Field]:
        return {}
