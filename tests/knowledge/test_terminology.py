import pytest
from allennlp.data import Token, Vocabulary
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.documents.record import InputError
from clinical_ie.features.terminology import TerminologyIndexer
from clinical_ie.terminology.matcher import Terminology
from clinical_ie.terminology.sources import Concept, read_concepts
from tests.training_runs import SHARED, needs_shared

OBO = r"""format-version: 1.2

[Term]
id: SYMP:1
name: knee ache ! a comment
synonym: "sore \"knee\"" EXACT []
synonym: "leg trouble" BROAD []
is_a: SYMP:2 ! ache
relationship: part_of SYMP:9 ! other

[Term]
id: SYMP:3
name: gone
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""


def write(folder, text, encoding="utf-8"):
    (folder / "terms").write_bytes(text.encode(encoding))
    return [str(folder / "terms")]


phrases = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(tuple)


@given(st.sets(phrases, max_size=8), st.lists(st.sampled_from("abcd"), max_size=20))
def test_matches_equal_brute_force(terms, words):
    expected, start = [], 0
    while start < len(words):
        end = max((e for e in range(start + 1, len(words) + 1) if tuple(words[start:e]) in terms), default=None)
        expected += [(start, end, " ".join(words[start:end]))] if end else []
        start = end or start + 1
    terminology = Terminology(Concept(" ".join(term), " ".join(term), ("term",)) for term in terms)
    assert [(start, end, concepts[0].id) for start, end, concepts in terminology.match(words)] == expected


@pytest.mark.parametrize(
    "text, ids",
    [
        ("CE\u0301TIRIZINE", ["1"]),
        ("co codamol", ["2"]),
        ("headaches", ["3"]),
        ("ache", ["4"]),
        ("sore", ["3", "4"]),
        ("headache pill", []),
        ("", []),
    ],
)
def test_lookup(text, ids):
    terminology = Terminology(
        [
            Concept("1", "cetirizine", ("medication",)),
            Concept("2", "co-codamol", ("medication",)),
            Concept("3", "headache", ("symptom",), ("ache", "sore", "Sore")),
            Concept("4", "ache", ("symptom",), ("sore",)),
        ]
    )
    assert [concept.id for concept in terminology.lookup(text)] == ids


@pytest.mark.parametrize(
    "text, expected",
    [
        (OBO, Concept("SYMP:1", "knee ache", ("symptom",), ('sore "knee"',), ("SYMP:2",), ("SYMP:9",))),
        ("\ufeffName;Type\r\n\r\n zorb ;Drug|herb\r\n;\r\n", Concept("zorb", "zorb", ("drug", "herb"))),
        ("term\nache, mild\n", Concept("ache, mild", "ache, mild", ("term",))),
        ("id,name,synonyms\n7,a,b | c\n7,d\n", Concept("7", "a", ("term",), ("b", "c", "d"))),
        (
            "DrugBank ID,Common name,Synonyms\nDB1,Zorb,AS | Zorba\n",
            Concept("DB1", "Zorb", ("medication",), ("Zorba",)),
        ),
        ('id\tlabel\tsubClassOf\n"DOID:1"\t"a"\t"b"\n', Concept("DOID:1", "a", ("disease",), parents=("b",))),
        (
            "ID\tLABEL\tSubClass Of [ANON]\nDOID:1\ta\t'has symptom' some 'b c'|'has part' some d\n",
            Concept("DOID:1", "a", ("disease",), related=("b c", "d")),
        ),
        (
            "60000001\tgélule\t42\tMALÉATE DE ZORB\t1 mg\tune gélule\tSA\t1\r\n",
            Concept("BDPM:42", "MALÉATE DE ZORB", ("medication",), ("ZORB",), related=("CIS:60000001",)),
        ),
    ],
)
def test_sources(tmp_path, text, expected):
    assert read_concepts(write(tmp_path, text)) == [expected]


@pytest.mark.parametrize(
    "text, encoding, cause",
    [
        ("", "utf-8", "needs a column"),
        ("aspirin\nzorb\n", "utf-8", "needs a column"),
        ("name\n", "utf-8", "no terms"),
        ("name,type\n,drug\n", "utf-8", "line 2: has no name"),
        ("name,type\nache, mild,symptom\n", "utf-8", "line 2: has more cells"),
        ('name\n"open\nzorb\n', "utf-8", "not a valid table"),
        ("name\nfièvre\n", "cp1252", "UTF-8"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, text, encoding, cause):
    with pytest.raises(InputError, match=cause):
        read_concepts(write(tmp_path, text, encoding))


def test_indexer_tags_by_type_and_outlives_its_sources(tmp_path):
    sources = write(tmp_path, "name,type\nknee ache,disease|symptom\nzorb,medication\nice pack,device\n")
    TerminologyIndexer(sources, serialization_dir=str(tmp_path))
    (tmp_path / "terms").unlink()
    indexer = TerminologyIndexer(sources, serialization_dir=str(tmp_path))
    tokens = [Token(word) for word in ["Zorb", "zorb", "for", "knee", "ache", "ice", "pack"]]
    assert indexer.tokens_to_indices(tokens, Vocabulary())["tokens"].tolist() == [1, 1, 0, 3, 4, 7, 8]


@needs_shared
def test_public_terminologies():
    raw = SHARED / "data" / "raw"
    patterns = ["symp/**/*.obo", "disease_ontology/**/*.tsv", "drugbank/*.csv", "bdpm/data/*"]
    terminology = Terminology.from_files(path for pattern in patterns for path in sorted(raw.glob(pattern)))
    names = {"back pain": "SYMP:0000006", "asthma": "DOID:2841", "Sertraline": "DB01104", "mopral": "CIS:69606819"}
    assert {text: terminology.lookup(text)[0].id for text in names} == names
    assert terminology.match(["take", "ten", "mg", "as", "needed"]) == []
