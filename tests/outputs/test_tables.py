import csv
import gzip
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.documents.validation import validate
from clinical_ie.formats import table_output
from clinical_ie.formats.rows import ENTITY_COLUMNS, SUMMARY_COLUMNS, entity_rows, summary_rows
from tests.marked_up import visit
from tests.outputs.examples import VISIT, hostile, written

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1,1)", " =1+1", "\t=1+1", "\r=1+1", "a;=1+1", 'a;"=1+1', "a\n=1+1", "\0=1+1"]


def read_csv(path, **dialect):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


def filled(row):
    return {key: value for key, value in row.items() if value is not None and key != "properties"}


def test_a_row_holds_the_visit_the_mention_and_its_values():
    record = visit(
        "[Ibuprofène|active] {1-2 tablets|dosage} {q6-8h|frequency} {PO|route}",
        "{prn|condition} for {5/7|duration} {Brufen|brand}",
        patient=7,
        date="2025-03-04",
    )
    record["turns"][0] |= {"start_time": 1.5, "end_time": 4}
    [row] = entity_rows(record)
    assert list(row) == list(ENTITY_COLUMNS)
    assert json.loads(row["properties"]) == record["entities"][0]["properties"]
    assert filled(row) == {
        **{"id": "visit-1", "patient": "7", "date": "2025-03-04", "start_time": "1.5", "end_time": "4"},
        **{"type": "medication", "text": "Ibuprofène", "status": "active"},
        **{"turn": 0, "speaker": "doctor", "start": 0, "end": 10},
        **{"dosage": "1-2 tablets", "dose_amount": 1, "dose_amount_max": 2, "dose_unit": "{tablet}"},
        **{"frequency": "q6-8h", "times": 1, "period": 6, "period_max": 8, "period_unit": "h"},
        **{"duration": "5/7", "duration_value": 5, "duration_unit": "d", "route": "PO", "route_name": "oral"},
        **{"condition": "prn", "as_needed": True, "other_properties": "brand: Brufen"},
    }


@pytest.mark.parametrize(
    "marked",
    [
        "{500 mg|dosage} {two tablets|dosage}",
        "{500 mg|dosage} {a few|dosage}",
        "{3x100mg|dosage}",
        "{300 mg|dosage} {daily|frequency} for {3 days|duration}, then {bd|frequency}",
    ],
)
def test_no_number_stands_for_several(marked):
    [row] = entity_rows(visit(f"[Gabapentin|active] {marked}"))
    assert row["dosage"] and row["dose_amount"] is None and row["duration_value"] is None


def test_summary_rows():
    rows = {row["name"]: row for row in summary_rows(VISIT)}
    assert list(rows) == ["headache", "cough", "fever", "rash", "lisinopril", "penicillin", "prednisone"]
    assert (rows["headache"]["mentions"], rows["headache"]["duration_value"]) == (2, 3)
    assert [rows["lisinopril"][key] for key in ("status", "conflicts", "mention_statuses", "event")] == [
        "inactive",
        "status",
        "active | inactive",
        "stopped (stop)",
    ]
    assert rows["prednisone"]["dosage"] == "step 1: 20 mg | step 2: 10 mg"


@pytest.mark.parametrize(
    "kind, rows_of, columns", [("", entity_rows, ENTITY_COLUMNS), (".summary", summary_rows, SUMMARY_COLUMNS)]
)
@pytest.mark.parametrize("copies", [0, 3])
def test_files_hold_the_rows(tmp_path, monkeypatch, kind, rows_of, columns, copies):
    monkeypatch.setattr(table_output, "_ROW_GROUP", 5)
    records = [{"id": "empty", "text": ""}, VISIT, hostile('é, "😀"\r\nx')] * copies
    rows = [row for record in records for row in rows_of(record)]
    assert pq.read_table(written(tmp_path / f"out{kind}.parquet", records)).to_pylist() == rows
    cells = [["" if cell is None else str(cell) for cell in row.values()] for row in rows]
    assert read_csv(written(tmp_path / f"out{kind}.csv", records)) == [list(columns), *cells]


@pytest.mark.parametrize("name", ["out.csv", "out.summary.csv"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_starts_a_formula(tmp_path, name, delimiter):
    rows = read_csv(written(tmp_path / name, map(hostile, FORMULAS)), delimiter=delimiter)
    assert any("'=1+1" in cell for row in rows for cell in row)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.skipif(not shutil.which("ssconvert"), reason="needs Gnumeric")
def test_a_spreadsheet_opens_formulas_as_text(tmp_path):
    def formulas(path):
        subprocess.run(["ssconvert", path, tmp_path / "sheet.gnumeric"], check=True, capture_output=True)
        cells = ElementTree.fromstring(gzip.decompress((tmp_path / "sheet.gnumeric").read_bytes())).findall(
            ".//{*}Cell"
        )
        assert len(cells) > 100
        return [cell for cell in cells if "ValueType" not in cell.attrib]

    path = written(tmp_path / "out.csv", map(hostile, FORMULAS))
    assert not formulas(path)
    path.write_bytes(path.read_bytes().replace(b"'", b""))
    assert formulas(path)


KEYS = "amount amountMax unit count period periodUnit frequency when timing boundsDuration boundsRange low value id"
ANY_JSON = st.recursive(
    st.sampled_from([None, True, 0, 2, -1, 0.5, 10**30, "", "mg", "d"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3),
    max_leaves=4,
)


@given(ANY_JSON, st.sampled_from(["value", "code"]))
def test_every_output_takes_a_users_own_fields(tmp_path, value, key):
    record = visit(
        "[It|active] {1 g|dosage} {bd|frequency} {5/7|duration} {PO|route}", id=value, patient=value, date=value
    )
    for mention in [*record["entities"], *record["entities"][0]["properties"]]:
        mention[key] = value
    for name in ("out.csv", "out.summary.parquet", "out.fhir.json", "out.html"):
        assert written(tmp_path / name, [validate(record)]).stat().st_size
