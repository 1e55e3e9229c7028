"""The trainer's `use_amp` needs a GPU. The CPU's fp16 autocast finds most of its clashes of types without one."""

import json
import math

import pytest
import torch
from allennlp.training import gradient_descent_trainer

from clinical_ie.nn import speed
from tests.safety.shipped import SHIPPED, train, write_config


@pytest.mark.skipif(torch.__version__ < "2", reason="needs fp16 on the CPU")
@pytest.mark.parametrize("config", SHIPPED)
def test_every_config_trains_and_validates_in_fp16(config, tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "_HAS_BF16", False)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # Its LSTM has no fp16 on most processors.
    monkeypatch.setattr(gradient_descent_trainer.amp, "autocast", lambda _: torch.autocast("cpu", dtype=torch.float16))
    train(write_config(config, tmp_path / "sources", "trainer+: { cuda_device: -1 }"), tmp_path / "run")
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert math.isfinite(metrics["training_loss"]) and math.isfinite(metrics["validation_loss"])
