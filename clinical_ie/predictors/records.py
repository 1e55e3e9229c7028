"""The predictor of every model that extracts records."""

from typing import Any

from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor

from clinical_ie.dataset_readers.batching import batches_by_length
from clinical_ie.documents.record import Record, without_labels
from clinical_ie.documents.validation import validate
from clinical_ie.formats import jsonl


@Predictor.register("clinical_ie")
class RecordPredictor(Predictor):
    """
    Returns each input record with the model's `entities` in place of any that it had. Whatever the caller's batch size,
    the model runs on documents of similar length, within `max_tokens` padded tokens.
    """

    def __init__(
        self, model: Model, dataset_reader: DatasetReader, frozen: bool = True, max_tokens: int = 16384
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._max_tokens = max_tokens
        self._lines_loaded = 0

    def load_line(self, line: str) -> Record:
        self._lines_loaded += 1
        origin = f"input record {self._lines_loaded}"
        return self._checked(jsonl.parse_line(line, origin), origin)

    def dump_line(self, outputs: Record) -> str:
        return jsonl.format_line(outputs)

    def predict_instance(self, instance: Instance) -> Record:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[Record]:
        for instance in instances:
            self._dataset_reader.apply_token_indexers(instance)
        records = {}
        for batch in batches_by_length([len(instance["tokens"]) for instance in instances], self._max_tokens):
            outputs = self._model.forward_on_instances([instances[index] for index in batch])
            records.update({index: output["records"] for index, output in zip(batch, outputs)})
        return [records[index] for index in range(len(instances))]

    def _json_to_instance(self, json_dict: Record) -> Instance:
        return self._dataset_reader.text_to_instance(self._checked(json_dict))

    def _checked(self, record: Any, origin: str = "") -> Record:
        if isinstance(record, dict) and not self._model.relation_only:
            record = without_labels(record)
        return validate(record, origin)
