import pytest
import torch
from allennlp.modules.span_extractors import SpanExtractor


@pytest.mark.parametrize("name", ["mean", "sum", "attention"])
def test_pooling_equals_a_plain_loop(name):
    extractor = SpanExtractor.by_name(name)(input_dim=4)
    reference = {
        "mean": lambda states: states.mean(0),
        "sum": lambda states: states.sum(0),
        "attention": lambda states: (extractor.scorer(states).softmax(0) * states).sum(0),
    }[name]
    states, spans = torch.randn(2, 6, 4), torch.tensor([[[0, 0], [1, 5]], [[2, 3], [-1, -1]]])
    pooled = extractor(states, spans, span_indices_mask=spans[..., 0] >= 0)
    expected = [reference(states[0, :1]), reference(states[0, 1:]), reference(states[1, 2:4]), torch.zeros(4)]
    torch.testing.assert_close(pooled.flatten(0, 1), torch.stack(expected))
