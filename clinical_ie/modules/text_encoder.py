"""The input encoder layer (R-SAT, section 4.1)."""

import random
from typing import Optional

import torch
from allennlp.common import FromParams
from allennlp.common.checks import check_dimensions_match
from allennlp.data import TextFieldTensors
from allennlp.modules import FeedForward, Seq2SeqEncoder, TextFieldEmbedder
from torch.nn.functional import pad

from clinical_ie.modules.batch import EncodedBatch
from clinical_ie.nn.speed import BF16_IGNORES_THE_BATCH, ByteDropout, bf16_where_fast, round_up


class TextEncoder(torch.nn.Module, FromParams):
    """
    An embedder, an encoder and feed-forward layers. What `feature_embedder` gives joins their output (section 5).

    With `training_window`, training cuts long rows into pieces of at most that many tokens for the encoder, and runs
    it in bf16 where the processor has that: an LSTM is several times faster on many short rows than on one long one.
    The layers above still see whole documents, and prediction always encodes them whole.

    `bf16_prediction` predicts in bf16 too, on processors where a row's result is then the same in any batch.
    """

    def __init__(
        self,
        embedder: TextFieldEmbedder,
        encoder: Seq2SeqEncoder,
        feedforward: Optional[FeedForward] = None,
        feature_embedder: Optional[TextFieldEmbedder] = None,
        dropout: float = 0.0,
        training_window: Optional[int] = None,
        bf16_prediction: bool = False,
    ) -> None:
        super().__init__()
        check_dimensions_match(embedder.get_output_dim(), encoder.get_input_dim(), "embedder output", "encoder input")
        self.embedder, self.encoder, self.feedforward = embedder, encoder, feedforward
        self.feature_embedder = feature_embedder
        self.dropout = ByteDropout(dropout)
        self._training_window = training_window
        self._bf16_prediction = bf16_prediction and BF16_IGNORES_THE_BATCH
        self.word_dim = embedder.get_output_dim()
        self.state_dim = (feedforward or encoder).get_output_dim()
        self.state_dim += feature_embedder.get_output_dim() if feature_embedder else 0

    def forward(
        self, tokens: TextFieldTensors, layout: torch.Tensor, features: Optional[TextFieldTensors] = None
    ) -> EncodedBatch:
        words, mask = self.dropout(self.embedder(tokens)), layout[..., 0] >= 0
        if self.training and self._training_window:
            # The number of pieces varies, so that a document is not always cut in the same places.
            size = random.randint(self._training_window * 2 // 3, self._training_window)
            states = self._encode_in_pieces(words, mask, -(-mask.size(1) // size))
        elif self._bf16_prediction and not self.training:
            states = self._encode_in_pieces(words, mask, 1)
        else:
            states = self._encode(words, mask)
        if self.feature_embedder is not None:
            states = torch.cat([states, self.feature_embedder(features)], dim=-1)
        return EncodedBatch(states.flatten(0, 1), words.flatten(0, 1), layout)

    def _encode(self, words: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = self.encoder(words, mask)
        return states if self.feedforward is None else self.feedforward(self.dropout(states))

    def _encode_in_pieces(self, words: torch.Tensor, mask: torch.Tensor, pieces: int) -> torch.Tensor:
        rows, width = mask.shape
        size = round_up(-(-width // pieces))
        pieces = -(-width // size)
        extra = pieces * size - width
        words, mask = pad(words, (0, 0, 0, extra)), pad(mask, (0, extra))
        with bf16_where_fast(True, words.device):
            states = self._encode(words.reshape(rows * pieces, size, -1), mask.reshape(rows * pieces, size))
        return states.reshape(rows, pieces * size, -1)[:, :width].float()
