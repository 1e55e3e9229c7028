import csv
import datetime
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.documents.record import InputError
from tests.formats.reading import SAMPLES, read, read_with_errors, saved, spoken

NOTES = [
    {
        "id": "n1",
        "patient": "007",
        "date": "2024-03-01",
        "text": "Start ibuprofen 400 mg, every eight hours as needed.",
    },
    {"id": "n2", "patient": "012", "date": "2024-03-02", "text": "No fever.\nCough at night."},
]


def table(rows, separator=",", **options):
    content = io.StringIO()
    csv.writer(content, delimiter=separator, **options).writerows(rows)
    return content.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", [[], [["Transcript"], []], [["Note", "", "", ""]], [["sep=;"]]])
def test_separators_titles_empty_rows_and_repeated_headers(tmp_path, separator, title):
    header = ["Note ID", " MRN", "DATE", "Note Text"]
    first, second = (list(note.values()) for note in NOTES)
    content = table([*title, header, first, [], ["", "", "", ""], header, second], separator)
    assert read(saved(tmp_path, "a.csv", content)) == read(SAMPLES / "notes.csv") == NOTES


@given(st.lists(st.text('ab ,;"\t\r\n😀|', min_size=1).filter(str.strip), min_size=1), st.sampled_from(",;\t|"))
def test_any_cell_comes_back_unchanged(tmp_path, texts, separator):
    content = table([["id", "text"], *enumerate(texts)], separator)
    assert [record["text"] for record in read(saved(tmp_path, "a.csv", content))] == texts


def test_one_column_keeps_its_commas(tmp_path):
    assert read(saved(tmp_path, "a.csv", "text\nCough, fever; rash\n")) == [{"id": "a:1", "text": "Cough, fever; rash"}]


def test_named_columns_and_a_transcript_in_a_cell(tmp_path):
    path = saved(tmp_path, "a.csv", 'who,csn,note,dialogue\np1,e1,Well.,"D: Pain?\nP: No."\n')
    with pytest.raises(InputError, match="columns 3 and 4 could each be the text; choose with --text-column"):
        read(path)
    with pytest.raises(InputError, match="no column is called 'mrn'"):
        read(path, columns={"text": "note", "patient": "mrn"})
    [record] = read(path, columns={"text": "Dialogue", "patient": "who", "encounter": "csn"})
    assert (record["id"], record["patient"], record["encounter"]) == ("e1", "p1", "e1")
    assert spoken(record) == [("doctor", "Pain?"), ("patient", "No.")]


def test_turns_are_gathered_and_ordered_and_patients_never_mix(tmp_path):
    rows = "id,patient,turn,speaker,text\n1,a,10,P,a10\n1,b,1,D,b1\n1,a,2,D,a2\n,a,3,D,lost\n1,b,2,P,b2\n"
    records = read(saved(tmp_path, "t.csv", rows))
    assert [[turn["text"] for turn in record["turns"]] for record in records] == [["a2", "a10"], ["lost"], ["b1", "b2"]]


def test_an_id_that_numbers_the_rows_does_not_split_a_visit(tmp_path):
    [record] = read(saved(tmp_path, "t.csv", "id,visit,speaker,text\n1,v,D,Pain?\n2,v,P,No.\n"))
    assert (record["id"], len(record["turns"])) == ("v", 2)
    with pytest.raises(InputError, match="no two turns share an id"):
        read(saved(tmp_path, "t.csv", "id,speaker,text\n1,D,Pain?\n2,P,No.\n"))


def test_totals_accents_and_times_of_day_do_not_split_a_visit(tmp_path):
    rows = "patient,date,speaker,start,text\né,1/2/24 9:58,P,1.0E+01,b\ne\u0301,1/2/24 10:01,D,2,a\nTotal,,,12,\n"
    [record] = read(saved(tmp_path, "t.csv", rows))
    assert [(turn["text"], turn["start_time"]) for turn in record["turns"]] == [("a", 2), ("b", 10)]


def test_a_conversation_past_the_limit_is_one_error(tmp_path):
    rows = "id,speaker,text\n" + f"1,D,{'a' * 100_000}\n" * 21 + "2,P,b\n"
    records, errors = read_with_errors(saved(tmp_path, "t.csv", rows))
    assert [record["id"] for record in records] == ["2"] and len(errors) == 1 and "line 2: " in errors[0]


@pytest.mark.parametrize("line_end", ["\n", " "])
def test_the_rest_of_a_cell_past_the_limit_is_not_read_as_rows(tmp_path, line_end):
    cell = f"7,{'a' * 100_000}{line_end}" * 170
    records, errors = read_with_errors(saved(tmp_path, "t.csv", f'id,text\n1,"{cell}"\n2,b\n'))
    assert records == [{"id": "2", "text": "b"}] and len(errors) == 1 and "line 2: the record takes more" in errors[0]


def test_a_bad_row_costs_that_row(tmp_path):
    content = 'id,text\n1,a\n2,aspirin, 75 mg\n3\n4,"b" c\n5,café\n6,"x\ny"\n7,"open\n8,z\n'
    records, errors = read_with_errors(saved(tmp_path, "a.csv", content, "cp1252"))
    assert [record["id"] for record in records] == ["1", "6"]
    expected = [
        "line 3: it has more",
        "line 4: it has fewer",
        "line 5: its quotes",
        "line 6: not Unicode",
        "at line 10",
    ]
    assert len(errors) == len(expected) and all(part in error for part, error in zip(expected, errors))


def test_parquet_types_become_plain(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    columns = {
        "id": [1, 2],
        "mrn": [7.0, float("nan")],
        "date": [datetime.date(2024, 3, 1), None],
        "text": [" a", None],
    }
    parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == [
        {"id": 1, "patient": 7, "date": "2024-03-01", "text": " a"},
        {"id": 2, "text": ""},
    ]
    with pytest.raises(InputError, match="not a Parquet file"):
        read(saved(tmp_path, "b.parquet", "id,text"))
