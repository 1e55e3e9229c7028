"""Metrics that are computed from sums, so that the shards of distributed training add up exactly."""

import math

import numpy as np
import torch.distributed
from allennlp.training.metrics import Metric


class SummedMetric(Metric):
    """Keeps its whole state in `totals`. Unlike AllenNLP's metrics, it never waits for other workers in a batch."""

    totals: np.ndarray

    def sum_over_workers(self) -> None:
        """Every worker must call this, once it has scored its shard."""
        shards: list = [None] * torch.distributed.get_world_size()
        torch.distributed.all_gather_object(shards, self.totals.tolist())
        self.totals = np.sum(shards, axis=0)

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
