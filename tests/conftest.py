import pytest
import torch
from hypothesis import HealthCheck, settings

from tests.training_runs import train_small

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def rsat_archive(tmp_path_factory):
    """A small R-SAT that has learned fixtures/labelled.jsonl by heart."""
    settings = "epochs: 4, augmenters: [], dropout: 0, data_loader+: { batches_per_epoch: 25 }"
    return train_small("rsat.jsonnet", tmp_path_factory.mktemp("rsat"), settings)
