import json
import shutil

import pytest

from clinical_ie.commands import spark_job
from clinical_ie.corpora.paths import read_records
from clinical_ie.documents.record import InputError, mentions_of
from clinical_ie.extraction import spark
from clinical_ie.extraction.extractor import load
from clinical_ie.formats.rows import entity_rows
from tests.safety.shipped import MARKER, traces_in_folder

COUNT_LOADS = """
import json, os, sys
from pyspark.sql import SparkSession
from clinical_ie.extraction import spark

def loads(batches):
    import pyarrow
    list(batches)
    cache = spark._extractor.cache_info()
    yield pyarrow.record_batch({"pid": [os.getpid()], "loads": [cache.misses], "uses": [cache.hits + cache.misses]})

documents = SparkSession.builder.getOrCreate().range(0, 6, 1, 6).selectExpr("id", "'No fever.' as text")
spark.extract(documents, sys.argv[1]).collect()
json.dump(documents.mapInArrow(loads, "pid long, loads long, uses long").collect(), open("loads.json", "w"))
"""


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("pyspark")
    if not shutil.which("java"):
        pytest.skip("needs Java")
    from tests.scaling.spark_cluster import Cluster

    (tmp_path / "cluster").mkdir()
    cluster = Cluster(tmp_path / "cluster")
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


def assert_same(results, expected):
    """Confidences are rounded to four places, and the last may differ with the batch."""
    found, wanted = ([m.pop("confidence") for r in records for m in mentions_of(r)] for records in (results, expected))
    assert results == expected
    assert found == pytest.approx(wanted, abs=1.1e-4)


def test_each_row_gets_a_result_or_an_error(rsat_archive):
    extractor, turns = load(rsat_archive), [{"speaker": "doctor", "text": "Any fever?"}]
    rows = [
        {"mrn": 7, "note": "Stopped the antibiotics after 5 days.", "turns": None},
        {"mrn": 7, "note": None, "turns": [{"speaker": MARKER, "text": None}]},
        {"mrn": None, "note": None, "turns": None},
        {"mrn": 8, "note": None, "turns": turns},
        {"mrn": 9, "note": b"bytes", "turns": None},
        {"mrn": 9, "note": MARKER, "turns": turns},
    ]
    results, errors = spark._outcomes(extractor, spark._roles(list(rows[0]), {}), rows)
    documents = [{"patient": 7, "text": rows[0]["note"]}, {"text": ""}, {"patient": 8, "turns": turns}]
    assert_same([json.loads(results[number]) for number in (0, 2, 3)], list(extractor.pipe(documents)))
    assert [error is None for error in errors] == [result is not None for result in results]
    assert "turns[0].text is missing" in errors[1] and "must be a string" in errors[4] and "not both" in errors[5]
    assert MARKER not in str(errors)


@pytest.mark.parametrize(
    "header, cause",
    [(["id"], "no column is called `text`"), (["speaker", "text"], "order"), (["text", "Error"], "rename")],
)
def test_unusable_columns_are_refused(header, cause):
    with pytest.raises(InputError, match=cause):
        spark._roles(header, {})


@pytest.mark.slow
def test_a_worker_loads_the_model_once(cluster, rsat_archive):
    (cluster.folder / "count_loads.py").write_text(COUNT_LOADS)
    assert cluster.submit("job", "count_loads.py", rsat_archive).wait(600) == 0, cluster.log("job")
    _, loads, uses = zip(*set(map(tuple, json.loads((cluster.folder / "loads.json").read_text()))))
    assert loads == (1, 1) and sum(uses) == 6


@pytest.mark.slow
def test_the_job_equals_one_process_when_a_worker_is_killed(cluster, rsat_archive, tmp_path):
    import pyarrow.parquet

    from tests.scaling.spark_cluster import wait_until

    records = [record for _, record in read_records(["starter:conversations.dev", "starter:notes.dev"])]
    documents = [{key: record[key] for key in ("id", "text", "turns") if key in record} for record in records]
    documents.append({"id": "marked", "turns": [{"speaker": MARKER, "text": f"{MARKER} has a cough."}]})
    rows = [{"text": None, "turns": None, **document} for document in documents]
    rows.append({"id": "bad", "text": MARKER, "turns": documents[-1]["turns"]})
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "in.parquet")

    output, options = tmp_path / "out", ["--model", rsat_archive, "--partitions", 10, "--entities", tmp_path / "table"]
    job = cluster.submit("job", spark_job.__file__, tmp_path / "in.parquet", output, *options)
    wait_until(lambda: job.poll() is not None or any(output.glob("_temporary/0/task_*")))
    cluster.kill(cluster.workers[0])
    assert job.wait(600) == 1
    assert f"rows written: {len(rows)}; with an error: 1" in cluster.log("job"), cluster.log("job")
    assert "Lost executor" in cluster.log("job")

    written = {row["id"]: row for row in pyarrow.parquet.read_table(output).to_pylist()}
    results = [json.loads(written[document["id"]]["result"]) for document in documents]
    entities = pyarrow.parquet.read_table(tmp_path / "table").to_pylist()
    assert len(entities) > len(documents)
    assert sorted(entities, key=_place) == sorted(
        (row for result in results for row in entity_rows(result)), key=_place
    )
    assert_same(results, list(load(rsat_archive).pipe(documents)))
    assert written["bad"]["result"] is None and "not both" in written["bad"]["error"]
    assert not {name for name in traces_in_folder(cluster.folder) if name.endswith((".log", "stderr", "stdout"))}


def _place(row):
    return row["id"], row["type"] or "", row["turn"] or 0, row["start"] or 0, row["properties"] or ""
