from itertools import product

import torch
from allennlp.modules.conditional_random_field.conditional_random_field import allowed_transitions
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.dataset_readers.rsat import TAGS
from clinical_ie.modules.crf import BatchedCrf, Crf
from clinical_ie.modules.span_tagger import tagged_spans

CONSTRAINTS = allowed_transitions("BIO", dict(enumerate(TAGS)))


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.sampled_from([1, 30]), st.integers(0, 999))
def test_likelihood_gradients_and_paths_equal_allennlps(lengths, scale, seed):
    torch.manual_seed(seed)
    theirs, ours = Crf(5, CONSTRAINTS), BatchedCrf(5, CONSTRAINTS)
    ours.load_state_dict(theirs.state_dict())
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    logits, tags = (torch.randn(*mask.shape, 5) * scale).requires_grad_(), torch.randint(5, mask.shape)
    results = []
    for crf in (ours, theirs):
        likelihood = crf(logits, tags, mask)
        inputs = [logits, crf.start_transitions, crf.end_transitions] + [crf.transitions] * (max(lengths) > 1)
        results.append([likelihood, *torch.autograd.grad(likelihood, inputs)])
    torch.testing.assert_close(*results, atol=2e-3, rtol=1e-4)
    assert ours.decode(logits, mask).tolist() == theirs.decode(logits, mask).tolist()


def test_marginals_equal_brute_force():
    crf, logits, mask = BatchedCrf(3), torch.randn(1, 3, 3), torch.ones(1, 3, dtype=torch.bool)
    expected = torch.zeros(3, 3)
    with torch.no_grad():
        for path in product(range(3), repeat=3):
            expected[range(3), path] += crf(logits, torch.tensor([path]), mask).exp()
        torch.testing.assert_close(crf.marginals(logits, mask)[0], expected)


def test_adjacent_spans_stay_apart():
    first, last = tagged_spans(torch.tensor([0, 1, 2, 1, 3, 4, 1]), begin_tag=1)
    assert (first.tolist(), last.tolist()) == ([1, 3, 6], [2, 3, 6])
