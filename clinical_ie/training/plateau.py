"""Reduce-on-plateau for both stacks: AllenNLP's passes an argument that current torch has dropped."""

import math

import torch
from allennlp.training.learning_rate_schedulers import LearningRateScheduler


@LearningRateScheduler.register("plateau")
class ReduceOnPlateau(LearningRateScheduler):
    """Multiplies the rate by `factor`, down to `min_lr`, after more than `patience` epochs without a better metric."""

    def __init__(
        self, optimizer: torch.optim.Optimizer, factor: float = 0.1, patience: int = 10, min_lr: float = 0.0
    ) -> None:
        self.factor, self.patience, self.min_lr = factor, patience, min_lr
        self.best, self.stalled_epochs, self.reductions = -math.inf, 0, 0
        super().__init__(optimizer)

    def get_values(self) -> list[float]:
        # The trainer has already turned a metric that should fall into one that should rise.
        if self.metric is not None:
            self.stalled_epochs = 0 if self.metric > self.best else self.stalled_epochs + 1
            self.best = max(self.best, self.metric)
        if self.stalled_epochs > self.patience:
            self.stalled_epochs, self.reductions = 0, self.reductions + 1
        return [max(rate * self.factor**self.reductions, min(rate, self.min_lr)) for rate in self.base_values]
