import pytest

from clinical_ie.modules.calibrator import Calibrator


def note(status, confidence=None):
    entity = {"type": "symptom", "status": status, "start": 0, "end": 1, "text": "x", "confidence": confidence}
    return {"text": "x", "entities": [entity]}


def test_confidences_become_the_share_that_is_right():
    examples = [(0.99, "yes")] * 160 + [(0.99, "no")] * 40 + [(0.9, "yes")] * 60 + [(0.9, "no")] * 140
    calibrator = Calibrator(["symptom"])
    calibrator.fit((note(status), note("yes", confidence)) for confidence, status in examples)
    predicted = [note("yes", 0.99), note("yes", 0.9)]
    calibrator(predicted)
    assert [record["entities"][0]["confidence"] for record in predicted] == pytest.approx([0.8, 0.3], abs=0.02)
