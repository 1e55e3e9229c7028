from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.dataset_readers.batching import batches_by_length
from clinical_ie.training.callbacks import HalfPrecision, WeightNoise
from clinical_ie.training.optimization import WarmupAndDecay


@given(st.lists(st.integers(1, 60)), st.sampled_from([0, 0.3]))
def test_batches_hold_every_row_once_within_the_budget(lengths, noise):
    batches = batches_by_length(lengths, 50, noise)
    assert sorted(sum(batches, [])) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= 50 for batch in batches)


def test_the_rate_warms_up_by_batch_and_falls_by_epoch():
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    schedule, rates = WarmupAndDecay(optimizer, num_epochs=2, warmup_steps=2), []
    for _ in range(2):
        for _ in range(2):
            schedule.step_batch()
            rates.append(optimizer.param_groups[0]["lr"])
        schedule.step()
    assert rates == [0.5, 1, 0.5, 0.5]


def test_weight_noise_reaches_the_gradient_but_not_the_weights():
    model = torch.nn.Linear(2000, 1, bias=False)
    clean, inputs = model.weight.detach().clone(), torch.ones(2000, requires_grad=True)
    trainer = SimpleNamespace(model=model, _scaler=None, _num_gradient_accumulation_steps=1)
    noise = WeightNoise("", std=0.1)
    noise.on_start(trainer)
    noise.on_backward(trainer, {"loss": model(inputs).sum()}, False)
    assert (inputs.grad - clean).std().item() == pytest.approx(0.1, rel=0.1)
    assert torch.equal(model.weight, clean)


def test_half_precision_stores_rounded_weights_that_load_in_full(tmp_path):
    model = torch.nn.BatchNorm1d(3)
    model.weight.data.normal_()
    HalfPrecision(str(tmp_path)).on_end(SimpleNamespace(model=model), metrics={})
    stored, loaded = torch.load(tmp_path / "best.th"), torch.nn.BatchNorm1d(3)
    assert (stored["weight"].dtype, stored["num_batches_tracked"].dtype) == (torch.float16, torch.int64)
    loaded.load_state_dict(stored)
    assert torch.equal(loaded.weight, model.weight.half().float())
