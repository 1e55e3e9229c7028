"""What the readers of all models share."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Optional

from allennlp.data import DatasetReader, Field, Instance, TokenIndexer, Tokenizer
from allennlp.data.fields import MetadataField, TensorField, TextField

from clinical_ie.augmenters.augmenter import Augmenter
from clinical_ie.corpora.paths import DataPath, read_records
from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.documents.record import Record

logger = logging.getLogger(__name__)


class RecordReader(DatasetReader):
    """
    Makes one instance of a record, with the fields `tokens`, `layout` and `documents`. Subclasses add the targets.

    `feature_indexers` fill a second text field, `features`, for what a model joins to its encoder's output.
    `augmenters` change each record as it is read: give them to the training reader only.
    """

    def __init__(
        self,
        token_indexers: dict[str, TokenIndexer],
        feature_indexers: Optional[dict[str, TokenIndexer]] = None,
        tokenizer: Optional[Tokenizer] = None,
        augmenters: Optional[list[Augmenter]] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(manual_distributed_sharding=True, manual_multiprocess_sharding=True, **kwargs)
        self._indexers = {"tokens": token_indexers} | ({"features": feature_indexers} if feature_indexers else {})
        self._tokenizer = tokenizer or ClinicalTokenizer()
        self._augmenters = augmenters or []
        # Labels that the targets cannot hold as they are, by cause. Metrics use the record, so they still count.
        self.problems: Counter[str] = Counter()

    def _read(self, file_path: DataPath) -> Iterator[Instance]:
        self.problems.clear()
        for origin, record in self.shard_iterable(read_records(file_path)):
            for augmenter in self._augmenters:
                record = augmenter(record)
            yield from self._training_instances(TokenizedRecord(record, self._tokenizer, origin))
        for cause, count in (+self.problems).items():
            logger.warning("%s: %d %s", file_path, count, cause)

    def text_to_instance(self, record: Record) -> Instance:
        """One instance for a valid record, with targets if it has `entities`."""
        document = TokenizedRecord(record, self._tokenizer)
        return Instance(self._inputs(document) | (self._targets(document) if "entities" in record else {}))

    def apply_token_indexers(self, instance: Instance) -> None:
        for name, indexers in self._indexers.items():
            instance[name].token_indexers = indexers

    def _training_instances(self, document: TokenizedRecord) -> Iterable[Instance]:
        return [Instance(self._inputs(document) | self._targets(document))]

    def _inputs(self, document: TokenizedRecord) -> dict[str, Field]:
        return {name: TextField(document.tokens) for name in self._indexers} | {
            "layout": TensorField(document.layout(), padding_value=-1),
            "documents": MetadataField(document),
        }

    def _targets(self, document: TokenizedRecord) -> dict[str, Field]:
        raise NotImplementedError
