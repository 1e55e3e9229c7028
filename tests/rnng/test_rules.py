"""Transition rules, their file and their command."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.documents.record import InputError
from clinical_ie.documents.rules import Rules, observations
from clinical_ie.documents.trees import parse_brackets
from tests.command_line import run
from tests.rnng.notes import note
from tests.rnng.random_trees import trees
from tests.training_runs import write_jsonl


@given(st.lists(trees, max_size=4))
def test_trees_keep_the_rules_induced_from_them(some):
    rules = Rules.induce((one for tree in some for one in observations(tree)), slack=1)
    assert not [fault for tree in some for fault in rules.violations(tree)]


def test_induced_limits_and_their_file(tmp_path):
    Rules.induce(observations(parse_brackets("so [A [B x y ] [B x ] [C x ] ]")[1])).save(tmp_path / "rules.json")
    assert json.loads((tmp_path / "rules.json").read_text()) == {
        "max_depth": 2,
        "nodes": {
            "ROOT": {"max_shifts": None, "children": {"A": None}},
            "A": {"max_shifts": 0, "children": {"B": 4, "C": 1}},
            "B": {"max_shifts": 4, "children": {}},
            "C": {"max_shifts": 2, "children": {}},
        },
    }
    faults = Rules.load(tmp_path / "rules.json").violations(parse_brackets("[A x [C x ] [C [B x ] ] ]")[1])
    assert sorted(why for _, why in faults) == [
        "A has 1 tokens of its own, and the limit is 0",
        "A has 2 C, and the limit is 1",
        "B is at depth 3, and the limit is 2",
        "C has 1 B, and the limit is 0",
    ]


@pytest.mark.parametrize(
    ("root", "message"),
    [
        ('{"max_shifts": 1, "children": {"TYPO": 1}}', "TYPO"),
        ('{"max_shifts": -1, "children": {}}', "whole number"),
        ('{"max_shifts": "3", "children": {}}', "whole number"),
        ('{"max_shift": 1, "children": {}}', "max_shifts and children"),
        ('{"max_shifts": 1, "max_shifts": 2, "children": {}}', "twice"),
        ('{"max_shifts": 1, "children": {},}', "line 1"),
    ],
)
def test_a_slip_in_editing_is_named(tmp_path, root, message):
    (tmp_path / "rules.json").write_text(f'\ufeff{{"max_depth": 2, "nodes": {{"ROOT": {root}}}}}', encoding="utf-8")
    with pytest.raises(InputError, match=message):
        Rules.load(tmp_path / "rules.json")


def test_the_command_lists_places_and_no_text(tmp_path):
    rules, usual = tmp_path / "rules.json", write_jsonl(tmp_path / "a.jsonl", [note("On {iron|A} {5 mg|dosage|A}")])
    assert run("rules", "induce", rules, usual).status == run("rules", "check", rules, usual).status == 0
    odd = {"id": "odd", **note("{Daily|frequency|A} then. On {iron|A} {5 mg|dosage|A} {2 mg|dosage|A}")}
    status, listed, _ = run("rules", "check", rules, write_jsonl(tmp_path / "b.jsonl", [odd]))
    assert "line 1: record 'odd': offsets 15-29: DRUG_AND_ATTRIBUTES has 2 dosage, and the limit is 1" in listed
    assert status == 1 and "1 links fit no tree" in listed and "iron" not in listed

    edited = rules.read_text()
    assert run("rules", "induce", rules, tmp_path / "b.jsonl").status == 1 and rules.read_text() == edited


def test_the_command_reads_brackets(tmp_path):
    (tmp_path / "a").write_text("[A x ]")
    (tmp_path / "b").write_text("[A x ]\n[A x y z ]")
    run("rules", "induce", tmp_path / "rules", tmp_path / "a", "--brackets")
    listed = run("rules", "check", tmp_path / "rules", tmp_path / "b", "--brackets").out
    assert listed == f"{tmp_path / 'b'}, line 2: words 1-3: A has 3 tokens of its own, and the limit is 2\n"
