"""Both families on a GPU. Without one, these are skipped."""

import json
import math

import pytest
import torch

import clinical_ie
from clinical_ie.documents.record import mentions_of, place
from tests.safety.shipped import SHIPPED, train, write_config
from tests.training_runs import LABELLED, read_jsonl, train_small

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
precisions = pytest.mark.parametrize("amp", ["false", "true"], ids=["fp32", "mixed"])


def links(record):
    return [
        (place(mention), mention["type"], mention.get("status"), sorted(map(place, mention.get("properties", ()))))
        for mention in mentions_of(record)
    ]


@precisions
@pytest.mark.parametrize("config", SHIPPED)
def test_every_config_trains(config, amp, tmp_path):
    settings = f"trainer+: {{ cuda_device: 0, use_amp: {amp} }}"
    train(write_config(config, tmp_path / "sources", settings), tmp_path / "run")
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert math.isfinite(metrics["training_loss"]) and math.isfinite(metrics["validation_loss"])


@precisions
@pytest.mark.parametrize("config", ["rsat.jsonnet", "rnng.jsonnet"])
def test_a_model_learns_and_then_finds_the_same_on_either_device(config, amp, tmp_path):
    settings = f"""epochs: 4, augmenters: [], dropout: 0, data_loader+: {{ batches_per_epoch: 40 }},
        trainer+: {{ cuda_device: 0, use_amp: {amp} }}"""
    archive = train_small(config, tmp_path, settings)
    assert json.loads((archive.parent / "metrics.json").read_text())["best_validation_mean_f1"] > 0.9
    on_cpu, on_gpu = (clinical_ie.load(archive, device=device).pipe(read_jsonl(LABELLED)) for device in ("cpu", "cuda"))
    assert list(map(links, on_gpu)) == list(map(links, on_cpu))
