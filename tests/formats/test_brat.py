import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.corpora.paths import read_records
from clinical_ie.documents.record import InputError, mention_at, with_labels
from clinical_ie.formats.brat_output import BratOutput
from tests.formats.reading import SAMPLES, read, saved
from tests.training_runs import LABELLED, SHARED, needs_shared, read_jsonl, train_small

BRAT = SAMPLES / "brat"
CASE = [
    ("symptom", "not_experienced", "fever", []),
    ("medication", "active", "prednisone", [("route", "oral"), ("dosage", "5 mg"), ("duration", "3 days")]),
    ("symptom", "experienced", "pain in the neck and left arm", [("location", "neck")]),
]


def outline(record):
    return [
        (e["type"], e.get("status"), e["text"], [(p["type"], p["text"]) for p in e["properties"]])
        for e in record["entities"]
    ]


def round_trip(records):
    with tempfile.TemporaryDirectory() as folder:
        BratOutput().write(records, Path(folder) / "out")
        return read(Path(folder) / "out")


def project(folder, text, annotations):
    saved(folder, "a.txt", text)
    return saved(folder, "a.ann", annotations)


def test_the_maccrobat_preset_reads_events_attributes_overlaps_and_fragments(caplog):
    [record] = read(BRAT, mapping="maccrobat")
    assert outline(record) == CASE
    assert record["entities"][2]["fragments"] == [[56, 60], [77, 85]]
    assert "1 brat spans of a type that the mapping does not name" in caplog.text
    assert [record for _, record in read_records(f"maccrobat:{BRAT}")] == [record]


def test_the_n2c2_preset(tmp_path):
    annotations = (
        "T1\tDrug 0 7\taspirin\nT2\tStrength 8 10;11 13\t75 mg\nT3\tReason 18 22\tpain\nT4\tRoute 24 26\tPO\n"
        "R1\tStrength-Drug Arg1:T2 Arg2:T1\nR2\tReason-Drug Arg1:T3 Arg2:T1\n"
    )
    [record] = read(project(tmp_path, "aspirin 75\nmg for pain. PO", annotations), mapping="n2c2")
    assert outline(record) == [("medication", None, "aspirin", [("dosage", "75\nmg")])]
    assert record["unlinked"] == [{"type": "route", "start": 24, "end": 26, "text": "PO", "of": "medication"}]


def test_a_projects_own_names_need_a_mapping_and_may_keep_it_beside_the_files(tmp_path):
    annotations = "T1\tDrug 0 7\taspirin\nT2\tDose 8 10\t75\nT3\tStop 11 18\tstopped\nE1\tStop:T3 Theme:T1\n"
    project(tmp_path, "aspirin 75 stopped", annotations + "R1\thas Arg1:T1 Arg2:T2\nA1\tPast T1\n")
    with pytest.raises(InputError, match="Give a --mapping"):
        read(tmp_path)
    properties = {"Dose": "dosage", "Stop": {"type": "event", "label": "stop"}}
    rule = {"fields": "medication", "attributes": {"Past": {"status": "inactive"}}, "properties": properties}
    saved(tmp_path, "label_mapping.json", json.dumps({"Drug": rule}))
    assert outline(*read(tmp_path)) == [("medication", "inactive", "aspirin", [("dosage", "75"), ("event", "stopped")])]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_offsets_survive_a_change_of_line_ends_and_encoding(tmp_path, encoding):
    for path in BRAT.iterdir():
        saved(tmp_path, path.name.upper(), path.read_text().replace("\n", "\r\n"), encoding)
    assert outline(*read(tmp_path, mapping="maccrobat")) == CASE


@pytest.mark.parametrize("text, start", [("  😀\r\nfever", 5), ("\ufeff😀 fever", 3), ("\ufeff😀 fever", 2)])
def test_offsets_count_characters(tmp_path, text, start):
    [record] = read(project(tmp_path, text, f"T1\tsymptom {start} {start + 5}\tfever\n"))
    assert outline(record) == [("symptom", None, "fever", [])]


@pytest.mark.parametrize(
    "annotations, message",
    [
        ("T1\tsymptom 0 5\tfever", "line 1: its text is not what stands"),
        ("T1\tsymptom 3 8\tfever\nT1\tsymptom 3 8\tfever", "line 2: its id is used twice"),
        ("R1\tproperty_of Arg1:T1 Arg2:T2", "no span or event"),
        ("T1\tsymptom three 8\tfever", "not a line of brat"),
    ],
)
def test_faults_name_their_line(tmp_path, annotations, message):
    with pytest.raises(InputError, match=message):
        read(project(tmp_path, "No fever.", annotations))


def test_labelled_records_survive_the_round_trip():
    records = sorted(read_jsonl(LABELLED), key=lambda record: record["id"])
    assert round_trip(records) == [{**record, "format_version": 1} for record in records]


@given(st.lists(st.text("a \r\n\u2028\ufeff😀:", max_size=6), min_size=3, max_size=3), st.booleans(), st.text("a :%é"))
def test_any_text_and_name_survive_the_round_trip(pieces, is_note, name):
    before, inside, after = pieces
    text = f"{before}x{inside}y{after}z"
    record = {"id": "../a", "text": text} if is_note else {"id": 7, "turns": [{"speaker": "a\nb", "text": text}] * 2}
    prop = {"type": "p" + name, **mention_at(record, 1, len(text) - 1, len(text))}
    entity = {"type": "e" + name, "label": "l" + name, **mention_at(record, 0, len(before), text.index("y") + 1)}
    for labelled in (
        with_labels(record, [{**entity, "properties": [prop]}]),
        with_labels(record, [], [{**prop, "of": entity["type"]}]),
    ):
        assert round_trip([labelled]) == [labelled]


def test_ids_that_repeat_or_are_paths_get_a_file_each(tmp_path):
    ids = ["a", "A", "a", "../a", "a+2", "é", "ü"]
    assert sorted(record["id"] for record in round_trip([{"id": id, "text": "x"} for id in ids])) == sorted(ids)


def test_a_model_trains_on_a_brat_folder(tmp_path):
    BratOutput().write(read_jsonl(LABELLED), tmp_path / "brat")
    shutil.copy(LABELLED, tmp_path / "labelled.data")
    assert len(list(read_records([tmp_path / "brat", tmp_path / "labelled.data"]))) == 8
    archive = train_small("rsat.jsonnet", tmp_path, data=tmp_path / "brat")
    assert "not_experienced" in (archive.parent / "vocabulary" / "symptom.entities.status.labels.txt").read_text()


@needs_shared
def test_maccrobat_survives_brat_to_jsonl_to_brat():
    records = read(SHARED / "data/raw/maccrobat/dataset", mapping="maccrobat")
    assert sum(len(record["entities"]) for record in records) == 3382 + 1080  # Its Sign_symptom and Medication lines.
    assert len(records) == 200 and round_trip(json.loads(json.dumps(records))) == records
