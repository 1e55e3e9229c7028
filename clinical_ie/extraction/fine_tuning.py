"""Training that starts from a trained model, also where the new data brings new labels."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.training import GradientDescentTrainer, TrainerCallback

from clinical_ie.extraction.archives import load_checked, ready_model
from clinical_ie.modules.evidence import LabelNames


def _trained(archive: Optional[str]) -> Model:
    return load_checked(Path(archive) if archive else ready_model()).model


@Vocabulary.register("fine_tuning", constructor="extending")
class FineTuningVocabulary(Vocabulary):
    """The labels of `archive`, or of the ready model, followed by the new ones of the data."""

    @classmethod
    def extending(cls, instances: Iterable[Instance], archive: Optional[str] = None) -> Vocabulary:
        vocab = _trained(archive).vocab
        vocab.extend_from_instances(instances)
        return vocab


@TrainerCallback.register("fine_tuning")
class StartFromArchive(TrainerCallback):
    """Gives a new run the weights of `archive`, or of the ready model. It goes with the `fine_tuning` vocabulary."""

    def __init__(self, serialization_dir: str, archive: Optional[str] = None) -> None:
        super().__init__(serialization_dir)
        self._archive = archive

    def on_start(self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any) -> None:
        super().on_start(trainer, is_primary)
        is_resumed = trainer._start_after_epochs_completed or trainer._start_after_batches_in_epoch_completed
        if not is_resumed:
            adopt_weights(trainer.model, _trained(self._archive))


@torch.no_grad()
def adopt_weights(model: torch.nn.Module, trained: torch.nn.Module) -> None:
    """Copies the modules that both have. Rows for new labels, which come last, keep their initial values."""
    if isinstance(model, LabelNames) and isinstance(trained, LabelNames):
        model.adopt(trained)
        return
    for key, weight in model.named_parameters(recurse=False):
        old = getattr(trained, key, None)
        if old is None or old.shape[1:] != weight.shape[1:] or len(old) > len(weight):
            raise ConfigurationError("the config's parts or sizes differ from those of the starting model")
        weight[: len(old)] = old
    sources = dict(trained.named_children())
    for name, child in model.named_children():
        if name in sources:
            adopt_weights(child, sources[name])
