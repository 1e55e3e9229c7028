"""What every model that extracts records shares: its predictor, metrics and calibration."""

from collections.abc import Iterable, Sequence
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model

from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.record import InputError, Record, describe
from clinical_ie.metrics.record_f1 import RecordF1
from clinical_ie.modules.calibrator import Calibrator

ARCHIVE_FORMAT_VERSION = 1


class RecordModel(Model):
    """Outside training, `forward` takes the field `documents` and returns one predicted record each, as `records`."""

    default_predictor = "clinical_ie"
    # Whether prediction needs the input's own mentions.
    relation_only = False

    def __init__(
        self, vocab: Vocabulary, entity_types: Sequence[str] = (), format_version: int = 1, **kwargs: Any
    ) -> None:
        if format_version > ARCHIVE_FORMAT_VERSION:
            raise ConfigurationError(f"the model has format version {format_version}, which needs a later clinical_ie")
        super().__init__(vocab, **kwargs)
        self.entity_types = list(entity_types)
        self.calibrator = Calibrator(self.entity_types)
        self._f1 = RecordF1(self.entity_types)

    def _require_labels(self, documents: Iterable[TokenizedRecord]) -> None:
        for document in documents:
            if "entities" not in document.record:
                raise InputError(
                    f"{document.origin}: {describe(document.record)}: `entities` is missing; "
                    "a training record that mentions nothing needs an empty list"
                )

    def _finish(self, documents: list[TokenizedRecord], predicted: list[Record]) -> dict[str, Any]:
        """Calibrates the predictions, and scores those whose input has labels."""
        self.calibrator(predicted)
        for document, record in zip(documents, predicted):
            if "entities" in document.record:
                self._f1([record], [document.record])
        return {"records": predicted}

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        """The loss belongs to the batch, and to no record."""
        return {"records": output_dict["records"]}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if self.training:
            return {}
        metrics = self._f1.get_metric(reset)
        return metrics if reset else {"mean_f1": metrics["mean_f1"]}
