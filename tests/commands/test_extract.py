import json

import pytest

from clinical_ie.extraction import archives
from tests.command_line import run
from tests.formats.reading import SAMPLES, read
from tests.training_runs import LABELLED, read_jsonl, write_jsonl


def found(record):
    return [(e["text"], e["status"], [p["text"] for p in e["properties"]]) for e in record["entities"]]


def test_extract_finds_what_the_model_learned_and_adds_values_and_codes(rsat_archive, tmp_path):
    (tmp_path / "drugs.csv").write_text("id,name,type\nX1,lisinopril,medication\n")
    output = tmp_path / "out.jsonl"
    result = run("extract", LABELLED, "--model", rsat_archive, "--terminology", tmp_path / "drugs.csv", "-o", output)
    assert (result.status, result.out, result.err) == (0, "", "records written: 4; errors: 0\n")
    assert list(map(found, read_jsonl(output))) == list(map(found, read_jsonl(LABELLED)))
    drug = next(entity for entity in read_jsonl(output)[0]["entities"] if entity["text"] == "lisinopril")
    assert (drug["code"]["id"], drug["properties"][0]["value"]["amount"]) == ("X1", 10)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["drugs.csv", "out.jsonl"]


def test_the_ready_model_is_the_default(rsat_archive, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "READY_MODEL", tmp_path / "none.tar.gz")
    assert "no ready model" in run("extract", LABELLED).err
    monkeypatch.setattr(archives, "READY_MODEL", rsat_archive)
    assert run("extract", LABELLED).out.count('"entities": [{') == 3


@pytest.mark.parametrize(
    "name, flags", [("visit.txt", []), ("visit.csv", ["--input-format", "csv"]), ("../labelled.jsonl", [])]
)
def test_standard_input_reads_like_a_file(name, flags):
    result = run("convert", "-", *flags, stdin=(SAMPLES / name).read_bytes())
    turns = [json.loads(line).get("turns") for line in result.out.splitlines()]
    assert turns == [record.get("turns") for record in read(SAMPLES / name)]
    assert "error: standard input, line 2: not one JSON" in run("convert", "-", stdin=b'{"text": "a"}\n{').err


def test_the_flag_overrides_the_outputs_extension(tmp_path):
    assert "choose --output-format" in run("convert", LABELLED, "-o", tmp_path / "out").err
    assert run("convert", LABELLED, "-o", tmp_path / "out", "--output-format", "brat").status == 0
    assert len(read(tmp_path / "out")) == 4


def test_score_reads_any_format_and_lists_errors_in_context(tmp_path):
    records = read_jsonl(LABELLED)
    entities = records[0]["entities"]
    entities[0]["status"] = "other"
    entities[1]["properties"] = []
    del entities[3]
    run("convert", LABELLED, "-o", tmp_path / "gold.brat")
    predicted = write_jsonl(tmp_path / "predicted.jsonl", records[::-1])
    result = run("score", tmp_path / "gold.brat", predicted, "--json", "--errors", tmp_path / "errors.txt")
    spans = json.loads(result.out)["sx_spans"]
    assert (spans["precision"], spans["recall"]) == (1, pytest.approx(1 - 1 / spans["support"]))
    assert spans["interval"][0] < spans["f1"] < spans["interval"][1]
    assert (tmp_path / "errors.txt").read_text().replace("record 'visit-1': ", "").splitlines() == [
        "status other should be experienced: I have a really bad [headache], and a cough at night. (turn 1, 20-28)",
        "missed frequency of cough: have a really bad headache, and a cough [at night]. (turn 1, 42-50)",
        "missed symptom: Any [fever]? (turn 4, 4-9)",
    ]
    assert "1.000   1.000  1.000   1.000-1.000" in run("score", LABELLED, LABELLED).out


def test_score_refuses_records_without_a_counterpart(tmp_path):
    fewer = write_jsonl(tmp_path / "fewer.jsonl", read_jsonl(LABELLED)[1:])
    assert "line 1: record 'visit-1': no predicted record has the same text" in run("score", LABELLED, fewer).err
    assert "no gold record" in run("score", fewer, LABELLED).err
