import pytest
import torch
from allennlp.modules import FeedForward
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from allennlp.modules.token_embedders import PassThroughTokenEmbedder

from clinical_ie.modules.fused_lstm import FusedLstm
from clinical_ie.modules.text_encoder import TextEncoder
from clinical_ie.nn.speed import BF16_IGNORES_THE_BATCH


@pytest.mark.skipif(not BF16_IGNORES_THE_BATCH, reason="this processor predicts in fp32")
@pytest.mark.parametrize("rows, width", [(3, 9), (200, 30), (6, 700)])
@torch.no_grad()
def test_bf16_gives_a_row_the_same_bits_in_any_batch(rows, width):
    embedder = BasicTextFieldEmbedder({"words": PassThroughTokenEmbedder(176)})
    parts = embedder, FusedLstm(176, 128, 2, bidirectional=True), FeedForward(256, 2, [256, 192], torch.nn.GELU())

    def states(words, lengths, bf16=True):
        layout = (torch.arange(words.size(1)) < lengths[:, None]).long()[..., None] - 1
        batch = TextEncoder(*parts, bf16_prediction=bf16).eval()({"words": {"tokens": words}}, layout)
        return batch.states.view(*words.shape[:2], -1)

    words, lengths = torch.randn(rows, width, 176), torch.randint(1, width + 1, (rows,))
    together = states(words, lengths)
    for row in (0, 1, rows - 1):
        alone = states(words[row : row + 1, : lengths[row]], lengths[row : row + 1])
        assert torch.equal(alone[0], together[row, : lengths[row]])
    assert 0 < (together - states(words, lengths, bf16=False)).abs().max() < 0.01
