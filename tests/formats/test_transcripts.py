import json

import pytest

from clinical_ie.documents.record import InputError
from clinical_ie.formats.text import record_of
from tests.formats.reading import SAMPLES, read, read_with_errors, saved, spoken

VISIT = [
    ("doctor", "What brings you in today?"),
    ("patient", "A really bad headache, since Noël."),
    ("doctor", "Are you still taking lisinopril?"),
    ("patient", "Yes, 10 mg, once a day."),
]
FILES = ["visit.txt", "visit.vtt", "visit.srt", "visit.json", "visit.csv", "visit_*.TextGrid"]


@pytest.mark.parametrize("pattern", FILES)
@pytest.mark.parametrize(
    "encoding, line_end",
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\r"), ("cp1252", "\r\n")],
)
def test_every_format_gives_the_same_visit_however_it_is_saved(tmp_path, pattern, encoding, line_end):
    for path in SAMPLES.glob(pattern):
        content = path.read_text(encoding="utf-8").replace("\n", line_end) + line_end
        saved(tmp_path, path.stem + path.suffix.upper(), content, encoding)
    if encoding == "cp1252":
        assert "--encoding cp1252" in read_with_errors(tmp_path)[1][0]
    [record] = read(tmp_path, encoding=encoding if encoding == "cp1252" else None)
    assert (record["id"], spoken(record)) == ("visit", VISIT)
    if pattern != "visit.txt":
        times = [(turn["start_time"], turn["end_time"]) for turn in record["turns"]]
        assert times == [(1, 3), (3.5, 6), (6.5, 8), (8.5, 11)]


@pytest.mark.parametrize(
    "text",
    [
        "D: Any pain?\nP: No.",
        "d; Any pain?\n\n  p : No.",
        "[doctor] Any pain?\n[patient]No.",
        "DOCTOR:\nAny\npain?\nPATIENT:\nNo.\nDoctor:\n",
        "**Doctor:** Any pain?\n**Patient**: No.",
        "[00:00:01] Doctor: Any pain?\nPatient (00:04): No.",
        "Doctor\u00a0: Any pain?\rPatient\u00a0: No.",
    ],
)
def test_ways_to_mark_a_speaker(text):
    assert spoken(record_of(text)) == [("doctor", "Any pain?"), ("patient", "No.")]


@pytest.mark.parametrize(
    "text",
    [
        "S: cough\nO: clear\nA: viral\nP: rest",
        "Patient: Ann Roe\nDoctor: Lee\n\nCough for a week.\nNo fever.\nPlan: rest",
        "MS Contin: 30 mg twice a day",
        "Mother: diabetes\nFather: gout",
        "Patient: Ann\nDrug: aspirin\nDose: 75 mg\nDrug: ramipril\nDose: 5 mg",
        "  Vitamin D: 1000 IU 😀\r\nFamily history: none",
        "",
    ],
)
def test_a_note_stays_a_note_and_unchanged(text):
    assert record_of(text) == {"text": text}


def test_a_named_encoding_leaves_unicode_files_alone(tmp_path):
    for encoding in ("cp1252", "utf-8", "utf-16"):
        saved(tmp_path, f"{encoding}.txt", "50 µg", encoding)
    assert [record["text"] for record in read(tmp_path, encoding="cp1252")] == ["50 µg"] * 3


def test_offsets_that_pandas_wrote_as_floats(tmp_path):
    line = '{"text": "ab", "entities": [{"type": "x", "start": 0.0, "end": 1.0, "text": "a"}]}'
    assert repr(read(saved(tmp_path, "a.jsonl", line))[0]["entities"][0]["end"]) == "1"


def test_a_title_a_name_and_an_aside_are_kept():
    text = "Visit 12\nDr. Lee: Any pain?\nAnn: Yes.\n[laughs] Here.\nDr. Lee: At night?\nAnn: No.\nPlan: rest"
    assert spoken(record_of(text)) == [
        (None, "Visit 12"),
        ("dr. lee", "Any pain?"),
        ("ann", "Yes. [laughs] Here."),
        ("dr. lee", "At night?"),
        ("ann", "No. Plan: rest"),
    ]


def test_the_flag_settles_note_or_transcript(tmp_path):
    path = saved(tmp_path, "a.txt", "Ann: Any pain?\nBo: No.")
    assert "text" in read(path)[0]
    assert spoken(read(path, format="transcript")[0]) == [("ann", "Any pain?"), ("bo", "No.")]
    assert "text" in read(SAMPLES / "visit.txt", format="note")[0]


def test_captions_keep_what_only_looks_like_markup_or_a_cue_number(tmp_path):
    cues = "1\n0:01,0 --> 0:02,0\nTake < 5 mg &amp; > 2,\n2\n0:02,0 --> 0:03,0\n10\n\n3\n0:03,0 --> 0:04,0\nmg 5 --> 10"
    assert spoken(read(saved(tmp_path, "a.srt", cues))[0]) == [(None, "Take < 5 mg & > 2, 10 mg 5 --> 10")]


@pytest.mark.parametrize(
    "content",
    [
        {"text": " Any pain?", "segments": [{"id": 0, "start": 1, "end": 2, "text": " Any pain?", "tokens": [5]}]},
        {"transcription": [{"offsets": {"from": 1000, "to": 2000}, "text": " Any pain?"}]},
        {"text": "Any pain?", "chunks": [{"timestamp": [1, 2], "text": "Any pain?"}]},
        [{"start": 1, "end": 2, "text": "Any pain?"}],
    ],
)
def test_whisper_dialects(tmp_path, content):
    [record] = read(saved(tmp_path, "a.json", json.dumps(content)))
    assert record == {"id": "a", "turns": [{"text": "Any pain?", "start_time": 1, "end_time": 2}]}


@pytest.mark.parametrize("content", ['[{"text": "a"},\n{"text": "b"}]', '{"text": "a"}\n{"text": "b"}\n'])
def test_records_in_a_json_file(tmp_path, content):
    assert read(saved(tmp_path, "x.json", content)) == [{"text": "a", "id": "x:1"}, {"text": "b", "id": "x:2"}]


@pytest.mark.parametrize(
    "name, change, message",
    [
        ("visit.srt", lambda text: text.replace("06,500 -->", "06,500 ->"), "line 11: a cue's times"),
        ("visit.vtt", lambda text: "Hello", "no line gives a cue's times"),
        ("visit_doctor.TextGrid", lambda text: text[:-30], "cut short"),
        ("visit_doctor.TextGrid", lambda text: text.replace("size = 3", "size = 2"), "more tiers or intervals"),
        ("visit.json", lambda text: text.replace('"text"', '"words"'), r"segments\[0\] has no `text`"),
        ("visit.txt", lambda text: "PK\3\4\0\0" + text, "NUL"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, change, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, name, change((SAMPLES / name).read_text(encoding="utf-8"))))


def test_a_folder_is_read_in_order_and_says_what_it_skips(tmp_path, caplog):
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "up").symlink_to(tmp_path)
    for name in ("c.txt", "b/x.txt", "a.1.txt", ".hidden.txt", "scan.pdf"):
        saved(tmp_path, name, "Cough.")
    assert [record["id"] for record in read(tmp_path)] == ["a.1", "b/x", "c"]
    assert "1 files with the extension '.pdf'" in caplog.text
