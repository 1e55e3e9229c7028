"""Metrics that are computed from sums, so that the shards of distributed training add up exactly."""

import math

import numpy as np
import torch.distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric


def from_all_workers(values: list) -> list:
    """The values of every worker, in order of rank. In distributed training, every worker must call this."""
    if not is_distributed():
        return values
    shards: list = [None] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(shards, values)
    return [value for shard in shards for value in shard]


class SummedMetric(Metric):
    """Keeps its whole state in `totals`. Unlike AllenNLP's metrics, it never waits for other workers in a batch."""

    totals: np.ndarray

    def sum_over_workers(self) -> None:
        self.totals = np.sum(from_all_workers([self.totals]), axis=0)

    def reset(self) -> None:
        self.totals = np.zeros_like(self.totals)


@Metric.register("token_perplexity")
class TokenPerplexity(SummedMetric):
    """Weights each token alike, where AllenNLP's `perplexity` weights each batch alike."""

    def __init__(self) -> None:
        self.totals = np.zeros(2)

    def __call__(self, summed_loss: float, tokens: int, mask: None = None) -> None:
        self.totals += (summed_loss, tokens)

    def get_metric(self, reset: bool = False) -> float:
        perplexity = math.exp(self.totals[0] / max(self.totals[1], 1))
        if reset:
            self.reset()
        return perplexity
