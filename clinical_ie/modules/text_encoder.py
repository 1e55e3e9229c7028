"""The input encoder layer (R-SAT, section 4.1)."""

from typing import Optional

import torch
from allennlp.common import FromParams
from allennlp.common.checks import check_dimensions_match
from allennlp.data import TextFieldTensors
from allennlp.modules import FeedForward, Seq2SeqEncoder, TextFieldEmbedder

from clinical_ie.modules.batch import EncodedBatch


class TextEncoder(torch.nn.Module, FromParams):
    """An embedder, an encoder and feed-forward layers. What `feature_embedder` gives joins their output (section 5)."""

    def __init__(
        self,
        embedder: TextFieldEmbedder,
        encoder: Seq2SeqEncoder,
        feedforward: Optional[FeedForward] = None,
        feature_embedder: Optional[TextFieldEmbedder] = None,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        check_dimensions_match(embedder.get_output_dim(), encoder.get_input_dim(), "embedder output", "encoder input")
        self.embedder, self.encoder, self.feature_embedder = embedder, encoder, feature_embedder
        self.feedforward = feedforward
        self.dropout = torch.nn.Dropout(dropout)
        self.word_dim = embedder.get_output_dim()
        self.state_dim = (feedforward or encoder).get_output_dim()
        self.state_dim += feature_embedder.get_output_dim() if feature_embedder else 0

    def forward(
        self, tokens: TextFieldTensors, layout: torch.Tensor, features: Optional[TextFieldTensors] = None
    ) -> EncodedBatch:
        words = self.dropout(self.embedder(tokens))
        states = self.encoder(words, layout[..., 0] >= 0)
        if self.feedforward is not None:
            states = self.feedforward(states)
        if self.feature_embedder is not None:
            states = torch.cat([states, self.feature_embedder(features)], dim=-1)
        return EncodedBatch(states.flatten(0, 1), words.flatten(0, 1), layout)
