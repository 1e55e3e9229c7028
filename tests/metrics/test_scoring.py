import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.metrics.record_f1 import RecordF1
from clinical_ie.metrics.scoring import score
from clinical_ie.metrics.tasks import tasks_for
from tests.strategies import labelled, unlabelled_records
from tests.training_runs import LABELLED, SHARED, needs_shared, read_jsonl

TYPES = ["symptom", "medication"]


@needs_shared
@given(unlabelled_records.flatmap(lambda record: st.tuples(labelled(record), labelled(record))))
def test_equal_to_the_reference_scorer(pair):
    gold, predicted = pair
    metric = RecordF1(TYPES)
    metric([predicted], [gold])
    ours = metric.get_metric()
    for task, theirs in runpy.run_path(str(SHARED / "score.py"))["score"]([gold], [predicted]).items():
        for name in ("precision", "recall", "f1"):
            assert ours[f"{task}_{name}"] == pytest.approx(theirs[name], abs=1e-4)


def test_the_papers_example_of_partial_credit():
    def symptom(label, kind, text):
        place = {"start": 0, "end": 1}
        return {"type": "symptom", "label": label, **place, "properties": [{"type": kind, "text": text, **place}]}

    gold = {"entities": [symptom("pain", "location", "left arm"), symptom("cough", "severity", "bad")]}
    result = score(tasks_for(["symptom"]), [(gold, {"entities": [symptom("pain", "location", "arm")]})])
    assert (result["sx_property"]["precision"], result["sx_property"]["recall"]) == (1, 0.25)


def test_intervals_are_wide_where_documents_differ_and_a_point_where_they_do_not():
    records, tasks = read_jsonl(LABELLED) * 3, tasks_for(TYPES)
    assert score(tasks, zip(records, records))["rx_spans"]["interval"] == [1, 1]
    result = score(tasks, [(record, record if index % 2 else {}) for index, record in enumerate(records)])["rx_spans"]
    assert result["interval"][0] < result["f1"] < result["interval"][1]
