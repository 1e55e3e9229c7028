import torch
from hypothesis import given
from hypothesis import strategies as st

from clinical_ie.modules.baseline_linkers import Bran
from clinical_ie.modules.batch import EncodedBatch, Spans, nearest_spans
from clinical_ie.modules.linker import Candidates
from clinical_ie.modules.memory_buffer import MemoryBuffer

WIDTH = 10


def batch_of(rows):
    states = torch.randn(rows * WIDTH, 4)
    return EncodedBatch(states, torch.randn(rows * WIDTH, 3), torch.zeros(rows, WIDTH, 3, dtype=torch.long))


def spans_at(bounds):
    first, last = torch.tensor(bounds).T.contiguous()
    return Spans(first, last, torch.randn(len(bounds), 4))


def candidates():
    batch, entities, properties = batch_of(2), spans_at([(0, 1), (3, 3), (12, 14)]), spans_at([(5, 7), (16, 16)])
    return Candidates(batch, entities, properties, {}, {}, *nearest_spans(batch, properties.first, entities, 8))


@given(st.sets(st.integers(0, 3 * WIDTH - 1), min_size=1), st.integers(0, 3 * WIDTH - 1), st.sampled_from([2, 4, 12]))
def test_candidates_are_the_neighbours_in_the_same_row(starts, position, limit):
    starts = sorted(starts)
    indices, mask = nearest_spans(batch_of(3), torch.tensor([position]), spans_at([(s, s) for s in starts]), limit)
    found = [starts[index] for index in indices[mask]]
    row = [start for start in starts if start // WIDTH == position // WIDTH]
    before, after = [s for s in row if s < position], [s for s in row if s >= position]
    assert len(set(found)) == min(limit, len(row))
    assert set(before[-limit // 2 :] + after[: limit // 2]) <= set(found) <= set(row)


def test_a_property_links_to_one_entity_to_several_or_to_none():
    scores = torch.tensor([[[0, 0], [9, -9], [0, -9]], [[0, 0], [0, 9], [9, -9]], [[9, 9], [0, 9], [0, 9.0]]])
    links = MemoryBuffer(4, 3, {}).decode(scores, None) > 0
    assert links.tolist() == [[True, False], [True, True], [False, False]]


def test_the_papers_buffer_is_bilinear():
    buffer, pairs = MemoryBuffer(4, 3, {}, rank=4), candidates()
    words = pairs.batch.words
    entry = buffer.entry_projection(torch.cat([pairs.entities.context[0], words[0:2].mean(0)]))[:4]
    query = buffer.query_projection(torch.cat([pairs.properties.context[0], words[5:8].mean(0)]))[:4]
    torch.testing.assert_close(buffer(pairs)[0, 1, 0], entry @ query / 2)


def test_bran_pools_all_token_pairs():
    bran, pairs = Bran(4), candidates()
    states = pairs.batch.states
    affinities = bran.bilinear(bran.head(states[0:2])) @ bran.tail(states[5:8]).T
    torch.testing.assert_close(bran(pairs)[0, 0], affinities.flatten().logsumexp(0))
