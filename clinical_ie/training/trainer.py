"""AllenNLP's trainer, made exact on uneven shards, and able to resume after a kill at any moment."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Optional

import torch
import torch.distributed as dist
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, TensorDict
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer, Trainer
from allennlp.training.metrics import Metric

from clinical_ie.metrics.totals import SummedMetric


@Trainer.register("clinical_ie", constructor="from_partial_objects")
class ClinicalTrainer(GradientDescentTrainer):
    """
    Takes the settings of `gradient_descent`. That trainer ends an epoch, and validation, on all workers as soon as one
    has run out of batches. Here every record counts once: a worker that has run out trains on with a loss of zero, and
    workers validate on their own and then add up their metrics.
    """

    _distributed: bool
    data_loader: DataLoader

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self._distributed:
            self._refuse_what_would_cover_one_shard()
            self.data_loader = _InStep(self.data_loader)

    def batch_outputs(self, batch: TensorDict, for_training: bool) -> dict[str, torch.Tensor]:
        if self._ddp_wrapped_model is None:
            return super().batch_outputs(batch, for_training)
        if not for_training:
            return self.model(**batch)  # DDP's own forward would wait for the other workers.
        outputs = super().batch_outputs(batch, for_training)
        # DDP needs a gradient for every weight, and a batch without links, for one, uses no linker. DDP's own
        # `find_unused_parameters` fails once a regularizer touches such a weight.
        touched = sum(weight.reshape(-1)[:1].sum() for weight in self.model.parameters() if weight.requires_grad)
        return outputs | {"loss": outputs["loss"] * (not isinstance(batch, _Filler)) + 0 * touched}

    def _validation_loss(self, epoch: int) -> tuple[float, Optional[float], int]:
        if not self._distributed:
            return super()._validation_loss(epoch)
        self._distributed = False
        try:
            losses = super()._validation_loss(epoch)
        finally:
            self._distributed = True
        for metric in self._metrics():
            metric.sum_over_workers()
        return losses

    def _metrics(self) -> list[Metric]:
        return [held for module in self.model.modules() for held in vars(module).values() if isinstance(held, Metric)]

    def _refuse_what_would_cover_one_shard(self) -> None:
        for metric in self._metrics():
            if not isinstance(metric, SummedMetric):
                raise ConfigurationError(f"{type(metric).__name__} must be a SummedMetric for distributed training")
        config = Path(self._serialization_dir) / "config.json"
        if config.exists() and json.loads(config.read_text()).get("evaluate_on_test"):
            raise ConfigurationError("evaluate_on_test would score one worker's shard; run `allennlp evaluate` instead")

    def _maybe_restore_checkpoint(self) -> None:
        """AllenNLP writes a checkpoint's two files in place, and only then links `best.th` to it."""
        if self._checkpointer is None or self._checkpointer.state_is_sharded:
            return super()._maybe_restore_checkpoint()
        folder = Path(self._serialization_dir)
        if self._primary:
            _remove_torn_checkpoints(folder)
        if self._distributed:
            dist.barrier()
        super()._maybe_restore_checkpoint()
        if self._start_after_epochs_completed:
            self._best_model_filename = str(folder / "best.th")
            at_best = self._metric_tracker.is_best_so_far() and not self._start_after_batches_in_epoch_completed
            if self._primary and at_best:
                self._save_as_best()

    def _save_as_best(self) -> None:
        # It may be a hard link to a checkpoint.
        Path(self._best_model_filename).unlink(missing_ok=True)
        if self._moving_average is not None:
            self._moving_average.assign_average_value()
        self._save_model_state(self._best_model_filename)
        if self._moving_average is not None:
            self._moving_average.restore()


def _remove_torn_checkpoints(folder: Path) -> None:
    """torch saves a zip file, whose index comes last."""
    for weights in folder.glob("model_state_e*.th"):
        files = (weights, weights.with_name(weights.name.replace("model_state", "training_state")))
        if not all(map(zipfile.is_zipfile, files)):
            for file in files:
                file.unlink(missing_ok=True)


class _Filler(dict):
    """A batch that is run again only to keep step with the other workers."""


class _InStep(DataLoader):
    """Gives every worker as many batches as the one with the most."""

    def __init__(self, loader: DataLoader) -> None:
        self._loader = loader

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[TensorDict]:
        batches = iter(self._loader)
        batch = last = next(batches, None)
        if dist_reduce_sum(int(batch is None)):
            raise ConfigurationError("a worker's shard of the training data is empty; use fewer workers")
        while dist_reduce_sum(int(batch is not None)):
            yield _Filler(last or {}) if batch is None else batch
            last, batch = batch or last, next(batches, None)
