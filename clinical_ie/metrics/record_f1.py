"""The tasks as an AllenNLP metric."""

import numpy as np
from allennlp.training.metrics import Metric

from clinical_ie.documents.record import Record
from clinical_ie.metrics.scoring import count, precision_recall_f1
from clinical_ie.metrics.tasks import tasks_for
from clinical_ie.metrics.totals import SummedMetric

_SUMMARIZED = ("_property", "_status", "_spans", "_relations")


@Metric.register("record_f1")
class RecordF1(SummedMetric):
    """
    Precision, recall and F1 of each task of these entity types. `mean_f1`, for choosing the best epoch, averages the
    property, status, spans and relations tasks that have gold items.
    """

    def __init__(self, entity_types: list[str]) -> None:
        self._tasks = tasks_for(entity_types)
        self.totals = np.zeros((len(self._tasks), 4))

    def __call__(self, predictions: list[Record], gold_labels: list[Record], mask: None = None) -> None:
        for gold, predicted in zip(gold_labels, predictions):
            self.totals += count(self._tasks, gold, predicted)

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        metrics: dict[str, float] = {}
        summarized = []
        for name, precision, recall, f1, support in zip(
            self._tasks, *precision_recall_f1(self.totals), self.totals[:, 3]
        ):
            metrics |= {f"{name}_precision": float(precision), f"{name}_recall": float(recall), f"{name}_f1": float(f1)}
            if support and name.endswith(_SUMMARIZED):
                summarized.append(float(f1))
        if reset:
            self.reset()
        return {"mean_f1": sum(summarized) / max(len(summarized), 1), **metrics}
