"""Text for allennlp-models' `language_model`."""

from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader, Instance, Token, TokenIndexer
from allennlp.data.fields import TextField
from allennlp.data.token_indexers import ELMoTokenCharactersIndexer, SingleIdTokenIndexer

from clinical_ie.corpora.paths import DataPath, read_records
from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.documents.words import normal_form, stable_hash


@DatasetReader.register("language_model_text")
class LanguageModelReader(DatasetReader):
    """
    Cuts records, which need no labels, into runs of `max_tokens`. The model reads characters and predicts which of
    `num_classes` a word hashes to, so that its vocabulary holds no word.
    """

    def __init__(self, max_tokens: int = 64, num_classes: int = 4096, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._max_tokens, self._num_classes = max_tokens, num_classes
        self._indexers: dict[str, TokenIndexer] = {
            "characters": ELMoTokenCharactersIndexer(),
            "tokens": SingleIdTokenIndexer(feature_name="tag_"),
        }

    def _read(self, file_path: DataPath) -> Iterator[Instance]:
        for _, record in read_records(file_path):
            words = [token.text for token in TokenizedRecord(record, ClinicalTokenizer()).tokens]
            # Runs overlap by a token, so each has a word to predict.
            for start in range(0, len(words) - 1, self._max_tokens):
                yield self.text_to_instance(words[start : start + self._max_tokens + 1])

    def text_to_instance(self, words: list[str]) -> Instance:
        tokens = [Token(word, tag_=str(stable_hash(normal_form(word)) % self._num_classes)) for word in words]
        return Instance({"source": TextField(tokens)})

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["source"].token_indexers = self._indexers
