"""Bad records, interrupted runs, hostile archives and the limits on a record."""

import io
import json
import multiprocessing
import os
import random
import re
import resource
import signal
import tarfile
import tracemalloc

import pytest
import torch
from allennlp.common.util import SigTermReceived

from clinical_ie.documents.record import InputError
from clinical_ie.documents.validation import MAX_SOURCE_CHARACTERS, MAX_TEXT_CHARACTERS
from clinical_ie.extraction import extractor
from clinical_ie.formats.outputs import atomic_output
from clinical_ie.predictors.records import RecordPredictor
from tests.command_line import run
from tests.formats.reading import SAMPLES, read_with_errors
from tests.training_runs import LABELLED, read_jsonl, write_jsonl

NOTES = [{"id": f"n{number}", "text": f"Start ibuprofen {number} mg."} for number in range(12)]


@pytest.fixture
def extract(rsat_archive, tmp_path):
    return lambda *flags: run(
        "extract", tmp_path / "in.jsonl", "--model", rsat_archive, "-o", tmp_path / "out.jsonl", *flags
    )


@pytest.fixture
def seen(monkeypatch):
    """The ids that reach the model, in chunks of four. The text `fail` makes it raise, and `kill` ends a child."""
    ids, predict, parent = [], RecordPredictor.predict_batch_json, os.getpid()

    def watched(self, records):
        texts = [record.get("text") for record in records]
        if "fail" in texts:
            raise RuntimeError("zebrafinch")
        if "terminate" in texts:
            raise SigTermReceived
        if "kill" in texts and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        ids.extend(record["id"] for record in records)
        return predict(self, records)

    monkeypatch.setattr(RecordPredictor, "predict_batch_json", watched)
    monkeypatch.setattr(extractor, "_CHUNK_RECORDS", 4)
    return ids


def in_child(work):
    """The exit code of a fork that calls `work`."""
    child = multiprocessing.get_context("fork").Process(target=lambda: (torch.set_num_threads(1), os._exit(work())))
    child.start()
    child.join(120)
    child.kill()
    return child.exitcode


def test_a_bad_record_costs_that_record_alone_and_is_never_quoted(extract, seen, tmp_path):
    lines = [b'{"text": "a"}', b'{"text": "zebrafinch', b'{"turns": "zebrafinch"}', b'{"text": "zebrafinch \xe9"}']
    lines += [b'{"text": "fail"}', b'{"text": "b", "entities": "old"}']
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    result = extract()
    assert result.status == 1 and "zebrafinch" not in result.err
    assert re.findall(r"error: \S+in.jsonl, line (\d)", result.err) == ["2", "3", "4", "5"]
    assert [record["text"] for record in read_jsonl(tmp_path / "out.jsonl")] == ["a", "b"]


def test_a_record_that_the_output_cannot_hold_is_reported(tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": "half \ud83d"}, {"text": "whole"}])
    assert run("convert", path).status == 0
    assert "records written: 1; errors: 1" in run("convert", path, "-o", tmp_path / "out.brat").err


def test_duplicate_and_missing_ids_lose_nothing(extract, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", [{"id": "a", "text": "x"}, {"id": "a", "text": "y"}, {"text": "z"}] * 2)
    assert extract().status == 0
    records = read_jsonl(tmp_path / "out.jsonl")
    assert "".join(record["text"] for record in records) == "xyzxyz"
    assert [record["id"] for record in records] == ["a", "a", "in:3", "a", "a", "in:6"]


def test_a_killed_run_harms_nothing_and_resumes(extract, seen, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", [*NOTES[:9], {"id": "last", "text": "kill"}])
    assert extract().status == 0
    complete = (tmp_path / "out.jsonl").read_bytes()
    (tmp_path / "out.jsonl").write_text("older")
    assert in_child(lambda: extract().status) == -signal.SIGKILL
    assert (tmp_path / "out.jsonl").read_text() == "older"
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.glob(".out*"))
    journal = tmp_path / ".out.jsonl.resume"
    os.truncate(journal, journal.stat().st_size - 5)  # As if the kill had torn the last line.
    seen.clear()
    assert extract().status == 0 and seen == ["n7", "n8", "last"]
    assert read_jsonl(tmp_path / "out.jsonl")[:7] == list(map(json.loads, complete.splitlines()))[:7]
    assert len(read_jsonl(tmp_path / "out.jsonl")) == 10
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_a_request_to_stop_is_not_taken_for_a_bad_record(extract, seen, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", [*NOTES[:4], {"id": "last", "text": "terminate"}])
    assert extract()[::2] == (143, "interrupted\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".out.jsonl.resume", "in.jsonl"]


@pytest.mark.parametrize("edited, flags, first", [(2, [], "n2"), (11, ["--min-confidence", "0.5"], "n0")])
def test_a_changed_input_or_setting_is_not_resumed(extract, seen, tmp_path, edited, flags, first):
    write_jsonl(tmp_path / "in.jsonl", [*NOTES[:8], {"id": "last", "text": "kill"}])
    in_child(lambda: extract().status)
    write_jsonl(tmp_path / "in.jsonl", [{**note, "text": "New."} if note is NOTES[edited] else note for note in NOTES])
    extract(*flags)
    assert seen[0] == first and read_jsonl(tmp_path / "out.jsonl")[edited]["text"] == "New."


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.html", "out.brat"])
def test_a_full_disk_leaves_no_partial_output(tmp_path, name):
    if name != "out.brat":
        (tmp_path / name).write_text("older")

    def convert():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
        result = run("convert", LABELLED, "-o", tmp_path / name)
        return result.status if "File too large" in result.err else 99

    assert in_child(convert) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ([] if name == "out.brat" else ["older"])


def test_an_existing_output_keeps_its_mode_and_outlives_a_run_with_no_result(tmp_path):
    output = write_jsonl(tmp_path / "out.jsonl", NOTES)
    output.chmod(0o600)
    assert run("convert", "-", "-o", output, stdin=b"{").status == 1 and read_jsonl(output) == NOTES
    assert run("convert", LABELLED, "-o", output).status == 0 and output.stat().st_mode & 0o777 == 0o600
    assert "no empty folder" in run("convert", LABELLED, "-o", tmp_path, "--output-format", "brat").err


def test_two_runs_cannot_write_one_output(tmp_path):
    with atomic_output(tmp_path / "out.jsonl") as draft:
        draft.write_text("first")
        assert "another run" in run("convert", LABELLED, "-o", tmp_path / "out.jsonl").err
    assert (tmp_path / "out.jsonl").read_text() == "first"


def test_an_output_that_is_an_input_is_refused(rsat_archive, tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", NOTES)
    (tmp_path / "link.jsonl").symlink_to(path)
    for arguments in (
        ["convert", path, "-o", tmp_path / "link.jsonl"],
        ["convert", tmp_path, "-o", path],
        ["convert", SAMPLES / "visit.txt", "--terminology", path, "-o", path],
        ["extract", LABELLED, "--model", path, "-o", path],
        ["score", LABELLED, path, "--errors", path],
    ):
        assert "is also an input" in run(*arguments).err
    assert read_jsonl(path) == NOTES


@pytest.mark.parametrize("kind", ["parent", "absolute", "symlink", "hardlink"])
def test_an_archive_that_reaches_outside_its_folder_is_refused(tmp_path, monkeypatch, kind):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    outside = tmp_path / "outside"
    member = tarfile.TarInfo({"parent": "../../outside", "absolute": str(outside)}.get(kind, "link"))
    member.type = {"symlink": tarfile.SYMTYPE, "hardlink": tarfile.LNKTYPE}.get(kind, tarfile.REGTYPE)
    member.linkname = str(outside)
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        archive.addfile(member, io.BytesIO())
    with pytest.raises(InputError, match="outside the archive"):
        extractor.load(tmp_path / "model.tar.gz")
    assert "outside the archive" in run("extract", LABELLED, "--model", tmp_path / "model.tar.gz").err
    assert not outside.exists()


def test_a_damaged_archive_is_named(rsat_archive, tmp_path):
    (tmp_path / "model.tar.gz").write_bytes(rsat_archive.read_bytes()[:5000])
    assert "a damaged one" in run("extract", LABELLED, "--model", tmp_path / "model.tar.gz").err


def test_records_past_the_limits_are_refused_in_little_memory(tmp_path):
    with open(tmp_path / "in.jsonl", "w") as file:
        file.write('{"text": "a", "x": [')
        file.writelines(["[]," * (MAX_SOURCE_CHARACTERS // 30)] * 60)
        file.write("[]]}\n" + json.dumps({"text": "a" * (MAX_TEXT_CHARACTERS + 1)}) + "\n")
        file.writelines('{"text": "a", "x": ' + "[" * depth + "]" * depth + "}\n" for depth in (100_000, 32, 31))
    tracemalloc.start()
    records, errors = read_with_errors(tmp_path / "in.jsonl")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * MAX_SOURCE_CHARACTERS < (tmp_path / "in.jsonl").stat().st_size
    assert [re.search(r"limit of ([\d,]+)", error)[1] for error in errors] == ["16,000,000", "2,000,000", "32", "32"]
    assert [record["id"] for record in records] == ["in:5"]


@pytest.mark.slow
def test_large_records_below_the_limits_work(extract, tmp_path):
    visit = read_jsonl(LABELLED)[0]
    repeats = 100_000 // sum(len(turn["text"].split()) for turn in visit["turns"]) + 1
    drugs = "Okay. Let's start ibuprofen 400 mg every eight hours as needed.\n" * 5000
    write_jsonl(tmp_path / "in.jsonl", [{"turns": visit["turns"] * repeats}, {"text": "a" * 50_000}, {"text": drugs}])
    assert extract().status == 0
    transcript, token, note = read_jsonl(tmp_path / "out.jsonl")
    assert transcript["entities"][-1]["turn"] == len(transcript["turns"]) - 1 and len(token["text"]) == 50_000
    assert sum(entity["text"] == "ibuprofen" for entity in note["entities"]) == 5000


def test_input_is_read_only_a_chunk_ahead(rsat_archive, monkeypatch):
    monkeypatch.setattr(extractor, "_CHUNK_WORDS", 100)
    notes = iter(["Some words here. " * 10] * 1000)
    next(extractor.load(rsat_archive).pipe(notes))
    assert len(list(notes)) == 997


VALUES = [None, True, -1, 0, 10**30, 0.5, "", " ", "\0", "\ud800", "é😀", [], [[]], {}, {"text": 1}, [{"text": "a"}]]


def mutated(record, rng):
    """A line of JSON with one value changed or removed, or with some bytes changed."""
    line = json.dumps(record).encode()
    if rng.random() < 0.3:
        start = rng.randrange(1, len(line))
        return line[:start] + bytes([rng.choice(b'"\\{}[],:0 \xff\0')]) + line[start + rng.randrange(9) :]
    copy = parent = json.loads(line)
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], (dict, list)) and parent[key] and rng.random() < 0.8):
            break
        parent = parent[key]
    if rng.random() < 0.2:
        del parent[key]
    else:
        parent[key] = rng.choice(VALUES)
    return json.dumps(copy).encode()


@pytest.mark.parametrize(
    "command, name, count",
    [("extract", "out.jsonl", 10_000)]
    + [("convert", f"out.{ending}", 500) for ending in ("csv", "summary.csv", "fhir.json", "html", "brat")],
)
def test_mutated_records_are_each_a_result_or_an_error(rsat_archive, tmp_path, command, name, count):
    dose = {"type": "dosage", "start": 8, "end": 12, "text": "5 mg", "step": 0, "value": {"amount": 5, "unit": "mg"}}
    drug = {"type": "medication", "label": "drug_name", "status": "active", "start": 0, "end": 7, "text": "aspirin"}
    drug |= {"confidence": 0.5, "code": {"id": "X1", "name": "aspirin"}, "fragments": [[0, 3], [4, 7]]}
    note = {"id": "a", "patient": "p", "date": "2024-03-01", "text": "aspirin 5 mg"}
    turns = [{"speaker": "doctor", "text": "aspirin 5 mg", "start_time": 1.5}]
    seeds = [
        {**note, "entities": [{**drug, "properties": [dose]}]},
        {"id": "b", "encounter": "e", "turns": turns, "unlinked": [{**dose, "turn": 0, "of": "medication"}]},
    ]
    rng = random.Random(0)
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(mutated(rng.choice(seeds), rng) for _ in range(count)))
    flags = ["--model", rsat_archive] if command == "extract" else []
    result = run(command, tmp_path / "in.jsonl", "-o", tmp_path / name, *flags)
    failed = set(re.findall(r"in.jsonl, line (\d+): ", result.err))
    assert f"records written: {count - len(failed)}; errors: {len(failed)}" in result.err
    assert count / 10 < len(failed) < count * 0.9 and "the model failed" not in result.err
    if command == "extract":
        assert len(read_jsonl(tmp_path / name)) == count - len(failed)
