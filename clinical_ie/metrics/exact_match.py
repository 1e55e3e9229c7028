"""The share of trees that are wholly right."""

import numpy as np
from allennlp.training.metrics import Metric

from clinical_ie.documents.trees import Tree, actions_of
from clinical_ie.metrics.totals import SummedMetric


@Metric.register("tree_exact_match")
class ExactMatch(SummedMetric):
    def __init__(self) -> None:
        self.totals = np.zeros(2)

    def __call__(self, predictions: Tree, gold_labels: Tree, mask: None = None) -> None:
        self.totals += (actions_of(predictions) == actions_of(gold_labels), 1)

    def get_metric(self, reset: bool = False) -> float:
        share = float(self.totals[0] / max(self.totals[1], 1))
        if reset:
            self.reset()
        return share
