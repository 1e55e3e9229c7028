"""An optimizer and learning-rate schedules that work on both stacks, and can be resumed."""

import inspect
from typing import Any, Optional

import torch
from allennlp.training.learning_rate_schedulers import LearningRateScheduler
from allennlp.training.optimizers import Optimizer, make_parameter_groups


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """AdamW in one pass over memory, where torch has the kernel. Embedding tables make the update a large cost."""

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: Optional[list[tuple[list[str], dict[str, Any]]]] = None,
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.99),
        weight_decay: float = 0.01,
    ) -> None:
        kernel = {"fused": True} if "fused" in inspect.signature(torch.optim.AdamW).parameters else {}
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr=lr, betas=betas, weight_decay=weight_decay, **kernel)


@LearningRateScheduler.register("warmup_and_decay")
class WarmupAndDecay(LearningRateScheduler):
    """Rises over `warmup_steps` batches, and falls linearly by epoch. It needs no count of an epoch's batches."""

    def __init__(self, optimizer: torch.optim.Optimizer, num_epochs: int, warmup_steps: int = 50) -> None:
        self.num_epochs, self.warmup_steps = num_epochs, warmup_steps
        self.steps = self.epochs = 0
        super().__init__(optimizer)

    def get_values(self) -> list[float]:
        share = min(self.steps / max(self.warmup_steps, 1), 1.0) * (1 - self.epochs / self.num_epochs)
        return [rate * share for rate in self.base_values]

    def step(self, metric: Optional[float] = None) -> None:
        self.epochs += 1

    def step_batch(self, batch_num_total: Optional[int] = None) -> None:
        self.steps += 1
        for group, rate in zip(self.optimizer.param_groups, self.get_values()):
            group["lr"] = rate
