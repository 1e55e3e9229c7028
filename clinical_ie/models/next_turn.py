"""Pre-trains R-SAT's encoder to predict the next turn, as skip-thought does (section 6.2)."""

from typing import Any, Optional

import torch
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator

from clinical_ie.metrics.totals import TokenPerplexity
from clinical_ie.modules.text_encoder import TextEncoder


@Model.register("next_turn")
class NextTurn(Model):
    """
    An LSTM decoder starts from the snippet's mean state, attends over its states, and writes the next turn. It writes
    one of `num_buckets` hash buckets for each word, so there is no vocabulary.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        text_encoder: TextEncoder,
        decoder_size: int = 96,
        num_buckets: int = 2048,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.text_encoder = text_encoder
        # A new encoder's states are small: without the norm, the decoder is slow to take notice of them.
        self.bridge = torch.nn.Sequential(
            torch.nn.Linear(text_encoder.state_dim, decoder_size, bias=False), torch.nn.LayerNorm(decoder_size)
        )
        # The last row starts a turn.
        self.embedding = torch.nn.Embedding(num_buckets + 1, decoder_size)
        self.decoder = torch.nn.LSTM(decoder_size, decoder_size, batch_first=True)
        self.merge = torch.nn.Linear(2 * decoder_size, decoder_size)
        self.output = torch.nn.Linear(decoder_size, num_buckets)
        self._num_buckets = num_buckets
        self._perplexity = TokenPerplexity()
        if initializer is not None:
            initializer(self)

    def forward(
        self,
        tokens: TextFieldTensors,
        layout: torch.Tensor,
        next_turn: torch.Tensor,
        documents: Any = None,
        features: Optional[TextFieldTensors] = None,
    ) -> dict[str, torch.Tensor]:
        snippet = self.text_encoder(tokens, layout, features)
        # Shape: (rows, width, decoder_size)
        memory = self.bridge(snippet.states).view(*snippet.mask.shape, -1) * snippet.mask[..., None]
        thought = memory.sum(1, keepdim=True) / snippet.mask.sum(1)[:, None, None]
        buckets, is_word = next_turn % self._num_buckets, next_turn >= 0
        previous = torch.nn.functional.pad(buckets[:, :-1], (1, 0), value=self._num_buckets)
        # Shape: (rows, next turn's width, decoder_size)
        states = self.decoder(self.embedding(previous) + thought)[0]
        scores = states @ memory.transpose(1, 2) / memory.size(-1) ** 0.5
        attention = scores.masked_fill(~snippet.mask[:, None], -torch.inf).softmax(-1)
        merged = self.merge(torch.cat([states, attention @ memory], dim=-1)[is_word]).tanh()
        loss = torch.nn.functional.cross_entropy(self.output(merged), buckets[is_word])
        self._perplexity(loss.item() * len(merged), len(merged))
        return {"loss": loss}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return {"perplexity": self._perplexity.get_metric(reset)}
