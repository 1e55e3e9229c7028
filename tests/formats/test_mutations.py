"""Seeded damage to each format: a reader gives valid records or an `InputError`, and quickly."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.reading import SAMPLES, read_with_errors, saved

PIECES = [b"", b'"', b"\n", b"\r", b"\0", b"\xff", b",", b"\t", b"-1", b"9" * 30, b"[", b"{}", b"null", b"<v ", b"T1"]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(PIECES)), min_size=1, max_size=4)


@pytest.mark.parametrize("sample", sorted([*SAMPLES.glob("*.*"), SAMPLES / "brat/case.ann"]), ids=lambda p: p.name)
@given(edits=EDITS)
def test_a_damaged_file_gives_records_or_errors(tmp_path, sample, edits):
    content = sample.read_bytes()
    for place, length, piece in edits:
        start = place * len(content) // 1000
        content = content[:start] + piece + content[start + length :]
    (tmp_path / sample.name).write_bytes(content)
    shutil.copy(SAMPLES / "brat/case.txt", tmp_path)
    records, errors = read_with_errors(tmp_path / sample.name, mapping="maccrobat")
    assert records or errors
    assert not any(word in error for error in errors for word in ("lisinopril", "prednisone", "ibuprofen"))


@pytest.mark.parametrize("extension", ["txt", "srt", "json", "csv", "TextGrid"])
@pytest.mark.parametrize("piece", [" ", "a ", '"', "<v ", "[", "1:", "a\n"])
def test_long_runs_of_one_piece_do_not_hang(tmp_path, extension, piece):
    start = "0:01 --> 0:02\n" if extension == "srt" else ""
    records, errors = read_with_errors(saved(tmp_path, f"a.{extension}", start + piece * 50_000))
    assert len(records) + len(errors) == 1
