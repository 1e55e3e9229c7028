"""Trees, actions and brackets, and records as trees."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinical_ie.corpora.paths import read_records
from clinical_ie.dataset_readers.record_trees import UNFIT_LINKS, UNFIT_MENTIONS
from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.documents.layers import layer_of, with_layers
from clinical_ie.documents.prescriptions import DRUG_AND_ATTRIBUTES, GROUPS, PRESCRIPTION, fields_of_label, label_of
from clinical_ie.documents.record import InputError
from clinical_ie.documents.trees import RESERVED, Node, actions_of, format_brackets, parse_brackets, tree_of
from clinical_ie.formats.brackets import read_trees
from clinical_ie.metrics.tasks import tasks_for
from tests.rnng.notes import converter, note
from tests.rnng.random_trees import action_lists, trees

TASKS = tasks_for(["medication"])
relations = TASKS["rx_relations"]


@given(action_lists)
def test_actions_and_trees_are_inverses(actions):
    assert actions_of(tree_of(((action, 1.0) for action in actions), start=7)) == actions


@given(trees)
def test_brackets_and_trees_are_inverses(tree):
    words = [f"w{at}" for at in range(tree.end)]
    assert parse_brackets(format_brackets(words, tree)) == (words, tree)


def test_a_nodes_confidence_covers_its_own_actions():
    steps = [("A", 0.5), ("B", 0.1), ("SHIFT", 0.2), ("REDUCE", 0.3), ("SHIFT", 0.4)]
    assert [node.confidence for node in tree_of(steps).nodes] == pytest.approx([0.2, 0.006])


@pytest.mark.parametrize("text", ["[A secret", "secret ]", "[A ] secret", "[A secret]", "[SHIFT secret ]"])
def test_bad_brackets_are_refused_by_place(text):
    with pytest.raises(InputError, match="line 3") as error:
        parse_brackets(text, "line 3")
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "line", ['[A go [B "x ] ]', 'Go\tgo "x\t[A go [B "x ] ]', 'go "x\t[A 0 [B 0 ] ]', '"go ""x"\t"[A go [B ""x ] ]"']
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_of_trees(tmp_path, line, encoding):
    (tmp_path / "trees").write_bytes(f"{line}\r\n\r\n{line}".encode(encoding))
    assert [format_brackets(*found[1:]) for found in read_trees(tmp_path / "trees")] == ['[A go [B "x ] ]'] * 2


@given(st.sampled_from([*RESERVED, *GROUPS, "a:b", "%3A", "é", "medication"]), st.sampled_from([None, "x", "x:%41"]))
def test_any_type_and_label_survive_as_a_nodes_label(kind, label):
    mention = {"type": kind, "label": label} if label else {"type": kind}
    name = label_of(mention, ["medication"])
    assert fields_of_label(name) == mention
    assert name.partition(":")[0] not in (*RESERVED, *GROUPS, "medication")


def round_trip(record):
    trees, _, problems = converter(record).gold()
    return with_layers(record, [converter(record).layer(trees)]), +problems


def test_the_three_levels():
    record = note("{Start|event:start|AB} {aspirin|A} {0.5 mg|dosage|A} and {Plavix|B}, {b.i.d.|frequency|AB} now")
    (tree,), _, _ = converter(record).gold()
    assert format_brackets([token.text for token in TokenizedRecord(record, ClinicalTokenizer()).tokens], tree) == (
        "[PRESCRIPTION [event:start Start ] [DRUG_AND_ATTRIBUTES [medication aspirin ] [dosage 0.5 mg ] ] and "
        "[medication Plavix ] , [frequency b . i . d . ] ] now"
    )


@pytest.mark.parametrize(
    "marked",
    [
        "{Iron|A} and {zinc|B}, {weekly|frequency|AB}.",
        "{Stop|event:stop|ABC} {iron|A}, {zinc|B} and {senna|C} {weekly|frequency|BC}",
        "{Iron|A} {5 mg|dosage|A} {p.o.|route|A} {b.i.d.|frequency|A} x {7 days|duration|A}",
        "On {iron|A}. It is {5 mg|dosage|A} now. Take it {orally|route|A}, with {zinc|B} {1 mg|dosage|B}.",
        "{Iron|A} and {zinc|B} ({5mg|dosage|A} and {2 mg|dosage|B}) {weekly|frequency|AB}",
        "{Iron|A}, {zinc|B}, and {senna|C} at {5 mg|dosage|A}, {2 mg|dosage|B} and {1 tab|dosage|C}",
        "{Iron|A} and {zinc|B} ({5 mg|dosage|A}, {2 mg|dosage|B})",
        "{Fer|A} et {zinc|B} {le matin|frequency|A} et {le soir|frequency|B} respectivement",
        "{Iron|A} and {zinc|B} {5 mg|dosage|B}, {two tablets|dosage|B}",
        "{Iron|A} and {zinc|B} ({5 mg|dosage|B}, {two tablets|dosage|B})",
        "{Iron|A} and {zinc|B} {5 mg|dosage|B} and {7 mg|dosage|B} on alternate days",
        "{Iron|A} {1 mg|dosage|A} and {zinc|B} {5 mg|dosage|B} and {7 mg|dosage|B}",
        "{Iron|A} and {zinc|B} {mornings|frequency|AB} and {nights|frequency|AB}",
        "{5 mg|dosage|} of something",
        "",
    ],
)
def test_these_fit_a_tree(marked):
    found, problems = round_trip(note(marked))
    assert not problems
    assert all(task(found) == task(note(marked)) for task in TASKS.values())


@pytest.mark.parametrize(
    ("marked", "lost"),
    [
        ("{Iron|A} and {zinc|B}. The dose is {5 mg|dosage|A}.", 1),
        ("{Iron|A}. So. So. So. The dose is {5 mg|dosage|A}.", 1),
        ("{Continue|event:continue|A} these. {Iron|A} {5 mg|dosage|A}", 1),
        ("{Iron|A} between the {zinc|B} {5 mg|dosage|B} doses {prn|condition|A} {orally|route|B}", 1),
    ],
)
def test_links_that_fit_no_tree_are_counted(marked, lost):
    found, problems = round_trip(note(marked))
    assert problems[UNFIT_LINKS] == len(relations(note(marked)) - relations(found)) == lost


def test_mentions_that_fit_no_tree_are_counted():
    record = note("{Iron|A} {5. Mg|dosage|A}")
    record["entities"].append({**record["entities"][0], "label": "again", "properties": []})
    assert round_trip(record)[1] == {UNFIT_MENTIONS: 2, UNFIT_LINKS: 1}


items = st.one_of(
    st.sampled_from(["drug", "and", ",", "so .", "(", ")", "respectively"]),
    st.just("drug"),
    st.tuples(st.sampled_from(["dosage", "route"]), st.sets(st.sampled_from("ABCD"), max_size=3)),
)


@settings(max_examples=300)
@given(st.lists(items, max_size=12))
def test_any_labels_give_well_formed_trees_with_no_wrong_link_and_a_true_count(parts):
    names = "ABCDEFGHIJKL"[: parts.count("drug")]
    unused = iter(names)
    record = note(
        " ".join(
            f"{{x|{part[0]}|{''.join(sorted(part[1] & {*names}))}}}"
            if isinstance(part, tuple)
            else f"{{drug|{next(unused)}}}"
            if part == "drug"
            else part
            for part in parts
        )
    )
    for tree in converter(record).gold()[0]:
        assert tree_of(((action, 1.0) for action in actions_of(tree)), tree.start) == tree
    found, problems = round_trip(record)
    assert relations(found) <= relations(record)
    assert problems[UNFIT_LINKS] == len(relations(record) - relations(found))


@pytest.mark.parametrize(
    "groups", [[], [Node(PRESCRIPTION, 1, 11)], [Node(DRUG_AND_ATTRIBUTES, 3, 11)], [Node(DRUG_AND_ATTRIBUTES, 1, 7)]]
)
def test_no_drug_gets_the_others_dose_whatever_groups_a_parser_finds(groups):
    def linked(record):
        (tree,) = converter(record).gold()[0]
        return with_layers(record, [converter(record).linked_layer([tree._replace(nodes=groups)])])

    record = note("{Iron|A} and {zinc|B} ({5 mg|dosage|A} and {2 mg|dosage|B})")
    assert relations(linked(record)) == relations(record)
    assert not relations(linked(note("{Iron|A} and {zinc|B} ({5 mg|dosage|}, {2 mg|dosage|} and {1 mg|dosage|})")))


@pytest.mark.parametrize("name", ["notes.dev", "notes_fr.dev"])
def test_nearly_all_of_the_starter_corpus_fits(name):
    records = [record for _, record in read_records(f"starter:{name}")]
    links = sum(len(layer_of(record, "medication").links) for record in records)
    assert sum(len(relations(round_trip(record)[0]) & relations(record)) for record in records) > 0.97 * links
