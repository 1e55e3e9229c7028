"""Trainer callbacks."""

import os
from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.training import GradientDescentTrainer, TrainerCallback

from clinical_ie.metrics.totals import from_all_workers

_MENTION_LISTS = ("entities", "unlinked", "properties")
_MENTION_FIELDS = ("type", "label", "status", "of", "turn", "start", "end", "confidence")


def _labels_alone(item: dict[str, Any]) -> dict[str, Any]:
    """A record or a mention without its text, which must not travel between workers."""
    mentions = {key: list(map(_labels_alone, item[key])) for key in _MENTION_LISTS if key in item}
    return mentions | ({key: item[key] for key in _MENTION_FIELDS if key in item} if "start" in item else {})


def _save_as_best(weights: dict[str, torch.Tensor], serialization_dir: str) -> None:
    """The best weights may be a hard link to a checkpoint, so they are replaced and not written over."""
    best = Path(serialization_dir) / "best.th"
    torch.save(weights, best.with_suffix(".partial"))
    os.replace(best.with_suffix(".partial"), best)


@TrainerCallback.register("calibrate")
class Calibrate(TrainerCallback):
    """After training, fits the best weights' confidences to the validation data, before they are archived."""

    def on_end(
        self,
        trainer: GradientDescentTrainer,
        metrics: Optional[dict[str, Any]] = None,
        epoch: Optional[int] = None,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        loader, model = trainer._validation_data_loader, trainer.model
        if metrics is None or loader is None:
            return
        model.eval()
        with torch.no_grad():
            pairs = [
                (_labels_alone(document.record), _labels_alone(predicted))
                for batch in loader
                for document, predicted in zip(batch["documents"], model(**batch)["records"])
            ]
        model.get_metrics(reset=True)
        model.calibrator.fit(from_all_workers(pairs))
        if is_primary:
            _save_as_best(model.state_dict(), self.serialization_dir)


@TrainerCallback.register("half_precision")
class HalfPrecision(TrainerCallback):
    """Stores the best weights in 16 bits, which halves the archive; they load as 32. List it last."""

    def on_end(
        self,
        trainer: GradientDescentTrainer,
        metrics: Optional[dict[str, Any]] = None,
        epoch: Optional[int] = None,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        if metrics is not None and is_primary:
            weights = trainer.model.state_dict()
            weights.update({name: weight.half() for name, weight in weights.items() if weight.is_floating_point()})
            _save_as_best(weights, self.serialization_dir)


@TrainerCallback.register("weight_noise")
class WeightNoise(TrainerCallback):
    """Variational noise (R-SAT, Table 2): each gradient is taken at the weights plus Gaussian noise of this `std`."""

    def __init__(self, serialization_dir: str, std: float) -> None:
        super().__init__(serialization_dir)
        self._std = std
        self._clean: list[tuple[torch.Tensor, torch.Tensor]] = []

    def on_start(self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any) -> None:
        super().on_start(trainer, is_primary)
        self._hook = trainer.model.register_forward_pre_hook(self._add_noise)

    def _add_noise(self, model: torch.nn.Module, inputs: Any) -> None:
        if model.training:
            self._clean = [(weight, weight.data) for weight in model.parameters() if weight.requires_grad]
            for weight, clean in self._clean:
                weight.data = torch.randn_like(clean).mul_(self._std).add_(clean)

    def on_backward(
        self, trainer: GradientDescentTrainer, batch_outputs: dict[str, torch.Tensor], backward_called: bool, **_: Any
    ) -> bool:
        if not backward_called:
            loss = batch_outputs["loss"] / trainer._num_gradient_accumulation_steps
            (trainer._scaler.scale(loss) if trainer._scaler else loss).backward()
        for weight, clean in self._clean:
            weight.data = clean
        return True

    def on_end(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        self._hook.remove()
