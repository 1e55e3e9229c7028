from hypothesis import given

from clinical_ie.documents.layers import layer_of, with_layers
from clinical_ie.metrics.tasks import tasks_for
from tests.strategies import records
from tests.training_runs import LABELLED, read_jsonl

TYPES = ["symptom", "medication"]


@given(records)
def test_a_record_survives_the_way_through_layers(record):
    rebuilt = with_layers(record, [layer_of(record, name) for name in TYPES])
    for task in tasks_for(TYPES).values():
        assert task(rebuilt) == task(record)


def test_a_shared_property_is_one_mention_with_two_links():
    layer = layer_of(read_jsonl(LABELLED)[1], "medication")
    assert [prop["text"] for prop in layer.properties] == ["Continue", "20 mg", "PO", "every morning"]
    assert set(layer.links) == {(0, 0), (0, 1), (1, 0), (2, 0), (3, 0), (3, 1)}
