"""The batched RNNG against the plain one."""

import copy
import math

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from hypothesis import given, settings
from hypothesis import strategies as st

from clinical_ie.documents.rules import Rules, observations
from clinical_ie.documents.trees import ROOT, SHIFT, actions_of, parse_brackets, tree_of
from clinical_ie.modules.rnng.beam_search import beam_search
from tests.rnng.random_trees import INPUT_DIM, LABELS, end_to_end, network_for, trees
from tests.rnng.reference import Reference

variants = st.sampled_from(
    [
        {"label_smoothing": 0.17},
        {"composition": {"type": "sum"}, "num_layers": 1},
        {"use_buffer": False, "use_history": False},
        {"use_stack": False},
        {"use_stack": False, "use_history": False},
    ]
)
batches = st.lists(trees, min_size=1, max_size=4)


def rules_of(some, slack=1.0):
    return Rules.induce((one for tree in some for one in observations(tree)), slack)


def sharpened(network, factor):
    with torch.no_grad():
        for weight in network.parameters():
            weight *= 2
        network.output.weight *= factor
    return network.eval()


@given(batches, batches, st.booleans(), variants)
def test_loss_and_gradients_equal_the_references(batch, others, breaks_rules, variant):
    network, batch = network_for(rules_of(others if breaks_rules else batch + others), **variant), end_to_end(batch)
    tokens = torch.randn(batch[-1].end, INPUT_DIM, dtype=torch.double, requires_grad=True)
    batched = network(tokens, batch)
    plain = sum(Reference(network, tokens[tree.start : tree.end]).loss(actions_of(tree)) for tree in batch)
    assert batched.item() == pytest.approx(plain.item(), abs=1e-9)
    weights = [tokens, *network.parameters()]
    for found, expected in zip(*(torch.autograd.grad(loss, weights, allow_unused=True) for loss in (batched, plain))):
        difference = (0 if found is None else found) - (0 if expected is None else expected)
        assert torch.as_tensor(difference).abs().max() < 1e-9


@settings(max_examples=60)
@given(
    batches, st.lists(st.integers(1, 7), min_size=1, max_size=5), st.integers(1, 4), st.sampled_from([1, 8]), variants
)
def test_beams_equal_the_references(seen, lengths, beam_size, sharpness, variant):
    if variant == {"use_stack": False, "use_history": False}:
        variant = {}  # With the buffer alone, the same actions in another order tie exactly.
    network = sharpened(network_for(rules_of(seen, slack=2), **variant), sharpness)
    tokens = torch.randn(sum(lengths), INPUT_DIM, dtype=torch.double)
    for parse, sentence in zip(beam_search(network, tokens, lengths, beam_size), tokens.split(lengths)):
        score, actions = Reference(network, sentence).beam_search(beam_size)
        assert (parse.score, actions_of(parse.tree)) == (pytest.approx(score, abs=1e-9), actions)


def test_beams_equal_the_references_where_the_greedy_parse_falls_off_the_beam():
    rules = Rules({name: dict.fromkeys([*LABELS, SHIFT]) for name in [ROOT, *LABELS]}, max_depth=2)
    network, lengths = sharpened(network_for(rules, num_layers=1), 2), [5] * 60
    tokens = torch.randn(sum(lengths), INPUT_DIM, dtype=torch.double) * 2
    greedy, beams = (beam_search(network, tokens, lengths, size) for size in (1, 2))
    worse = [at for at in range(len(lengths)) if beams[at].score < greedy[at].score - 0.01]
    assert worse
    for at in worse:
        assert actions_of(beams[at].tree) == Reference(network, tokens.split(lengths)[at]).beam_search(2)[1]


def test_a_wide_beam_finds_the_most_probable_tree_and_all_trees_sum_to_one():
    network = sharpened(network_for(rules_of([parse_brackets("[A a [B b ] ] [B c ] d")[1]])), 2)
    tokens = torch.randn(3, INPUT_DIM, dtype=torch.double)
    reference = Reference(network, tokens)

    def every_parse(state):
        if state.position == len(tokens):
            return [tree_of((action, 1.0) for action in state.actions)]
        return [tree for action in reference.legal(state) for tree in every_parse(reference.after(state, action))]

    scores = {tuple(actions_of(tree)): -network(tokens, [tree]).item() for tree in every_parse(reference.start())}
    assert math.fsum(map(math.exp, scores.values())) == pytest.approx(1)
    assert tuple(actions_of(beam_search(network, tokens, [3], 500)[0].tree)) == max(scores, key=scores.get)


limits = st.dictionaries(st.sampled_from([*LABELS, SHIFT]), st.sampled_from([0, 1, 2, None]))


@given(st.fixed_dictionaries(dict.fromkeys([ROOT, *LABELS], limits)), st.integers(0, 3), st.integers(1, 12))
def test_any_rules_give_a_whole_tree_that_at_worst_has_too_many_tokens(limits, max_depth, length):
    rules = Rules(limits, max_depth)
    tokens = torch.randn(length, INPUT_DIM, dtype=torch.double)
    ((tree, _),) = beam_search(sharpened(network_for(rules), 2), tokens, [length], 3)
    assert tree.end == length and all(node.start < node.end for node in tree.nodes)
    lenient = copy.deepcopy(rules)
    if limits[ROOT].get(SHIFT, 0) is not None:
        for children in lenient.limits.values():
            children[SHIFT] = None
    assert not list(lenient.violations(tree))


def test_weights_that_are_not_numbers_give_an_error_and_no_tree():
    network = network_for(rules_of([parse_brackets("[A a ] b")[1]]))
    with pytest.raises(FloatingPointError):
        beam_search(network, torch.full((2, INPUT_DIM), torch.nan, dtype=torch.double), [2], 3)


def test_one_part_must_stay_on():
    with pytest.raises(ConfigurationError):
        network_for(rules_of([]), use_buffer=False, use_stack=False, use_history=False)
