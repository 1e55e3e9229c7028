"""What users have stored must give the same results in every later release. Never regenerate these fixtures."""

import pytest
from allennlp.common.checks import ConfigurationError
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from clinical_ie.documents.record import mentions_of
from tests.training_runs import FIXTURES, read_jsonl

ARCHIVES = FIXTURES / "archives"


@pytest.mark.parametrize("name", ["rsat-1", "rnng-1"])
def test_a_stored_archive_gives_its_stored_results(name):
    stored = read_jsonl(ARCHIVES / f"{name}.jsonl")
    found = Predictor.from_archive(load_archive(ARCHIVES / f"{name}.tar.gz")).predict_batch_json(stored)
    own, theirs = ([m.pop("confidence") for record in side for m in mentions_of(record)] for side in (found, stored))
    assert found == stored and len(own) > 10
    assert own == pytest.approx(theirs, abs=1e-3)


def test_an_archive_of_a_later_format_is_refused():
    with pytest.raises(ConfigurationError, match="format version 2"):
        load_archive(ARCHIVES / "rsat-1.tar.gz", overrides={"model.format_version": 2})
