import pytest
import torch
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder

from clinical_ie.modules.fused_lstm import FusedLstm
from clinical_ie.nn.speed import ByteDropout


@pytest.mark.parametrize("num_layers, bidirectional", [(1, False), (1, True), (3, True)])
def test_values_and_gradients_equal_allennlps(num_layers, bidirectional):
    theirs = LstmSeq2SeqEncoder(5, 7, num_layers, bidirectional=bidirectional)
    ours = FusedLstm(5, 7, num_layers, bidirectional=bidirectional)
    ours.load_state_dict(theirs.state_dict())
    inputs, mask = torch.randn(4, 9, 5), torch.arange(9) < torch.tensor([[3], [9], [1], [6]])
    outputs = [encoder(inputs, mask) for encoder in (ours, theirs)]
    torch.testing.assert_close(*outputs)
    with torch.no_grad():
        torch.testing.assert_close(ours(inputs, mask), outputs[1])
    weights = torch.randn_like(outputs[0])
    for output in outputs:
        (output * weights).sum().backward()
    for own, other in zip(ours.parameters(), theirs.parameters()):
        torch.testing.assert_close(own.grad, other.grad)


def test_byte_dropout_drops_its_share_evenly_and_keeps_the_mean():
    dropped = ByteDropout(0.25)(torch.ones(20001, 8))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.25] * 8, abs=0.02)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert ByteDropout(0.25).eval()(torch.ones(9)).tolist() == [1] * 9
