import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from clinical_ie.corpora import sources
from clinical_ie.corpora.paths import resolve
from clinical_ie.corpora.public_visits import LABELS
from clinical_ie.documents.record import InputError, mentions_of
from tests.command_line import run
from tests.formats.reading import read, spoken
from tests.training_runs import SHARED, needs_shared, read_jsonl

RAW = SHARED / "data" / "raw"
TERMS = b"DrugBank ID,Common name\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINICAL_IE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback with one pinned file: its address, and the file."""
    entry = {"repository": "a/b", "commit": "c0", "files": {"x/my terms.csv": hashlib.sha256(TERMS).hexdigest()}}
    (tmp_path / "sources.json").write_text(json.dumps({"drugbank": entry}))
    monkeypatch.setattr(sources, "MANIFEST", tmp_path / "sources.json")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served = tmp_path / "served/a/b/c0/x/my terms.csv"
    served.parent.mkdir(parents=True)
    served.write_bytes(TERMS)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", served
        server.shutdown()


def test_a_download_is_checked_and_cached(mirror):
    url, served = mirror
    with pytest.raises(InputError, match="run `clinical-ie corpus drugbank` first"):
        resolve("corpus:drugbank/my terms.csv")
    result = run("corpus", "drugbank", "--mirror", url)
    assert result.out == f"{resolve('corpus:drugbank/my terms.csv')}\n"
    served.unlink()
    assert run("corpus", "drugbank", "--mirror", url).status == 0
    assert resolve("corpus:drugbank/my terms.csv").read_bytes() == TERMS


def test_a_changed_or_missing_file_is_refused_and_not_kept(mirror, tmp_path):
    url, served = mirror
    served.write_bytes(TERMS + b"x")
    assert "does not have the expected SHA-256" in run("corpus", "drugbank", "--mirror", url).err
    assert "differs from a/b at commit c0" in run("corpus", "drugbank", "--source", served.parent.parent).err
    served.unlink()
    result = run("corpus", "drugbank", "--mirror", url)
    assert result.status == 1 and "status 404" in result.err
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_the_shipped_labels_hold_no_text():
    records = [record for path in LABELS.glob("*.jsonl") for record in read_jsonl(path)]
    assert len(records) == 1166 + 1050
    assert {key for record in records for key in record} == {"id", "text_crc", "entities"}
    keys = {key for record in records for mention in mentions_of(record) for key in mention}
    assert keys == {"type", "label", "status", "turn", "start", "end", "properties"}


@needs_shared
def test_visits_are_the_labelled_records_and_convert_reads_their_sources_alike(tmp_path):
    assert run("corpus", "visits", "--source", RAW, "-o", tmp_path).status == 0
    for path in (SHARED / "data" / "visits").glob("*.jsonl"):
        assert read_jsonl(tmp_path / path.name) == read_jsonl(path)
    visits = {path.stem: read_jsonl(path) for path in tmp_path.glob("*.jsonl")}
    ids = [record["id"] for records in visits.values() for record in records]
    assert len(ids) == len(set(ids)) and len(visits["unlabelled"]) > 1800

    by_id = {record["id"]: record for records in visits.values() for record in records}
    for prefix, folder, count in (
        ("osce", "fareez_osce/MedData/Clean Transcripts", 272),
        ("primock", "primock57/transcripts", 57),
    ):
        records = read(RAW / folder)
        assert len(records) == count
        assert all(spoken(record) == spoken(by_id[f"{prefix}/{record['id']}"]) for record in records)


@needs_shared
def test_maccrobat_is_split_by_name(tmp_path):
    assert run("corpus", "maccrobat", "--source", RAW).status == 0
    splits = {name: read(resolve(f"corpus:maccrobat/{name}.jsonl")) for name in ("train", "dev", "test")}
    assert [len(records) for records in splits.values()] == [140, 20, 40]
    assert [splits[name][0]["id"] for name in ("test", "dev")] == ["15939911", "17803823"]
