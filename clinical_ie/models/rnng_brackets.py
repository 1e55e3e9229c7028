"""The RNNG on bracketed trees of any grammar."""

from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model

from clinical_ie.documents.trees import Tree, format_brackets
from clinical_ie.metrics.exact_match import ExactMatch
from clinical_ie.modules.rnng.parser import Parser
from clinical_ie.modules.text_encoder import TextEncoder
from clinical_ie.nn.speed import bf16_where_fast


@Model.register("rnng_brackets")
class BracketRnng(Model):
    """Returns each sentence's `tree` as bracketed text. The loss is per sentence, and the metric is `exact_match`."""

    default_predictor = "bracketed_trees"

    def __init__(self, vocab: Vocabulary, text_encoder: TextEncoder, parser: Lazy[Parser], **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.text_encoder = text_encoder
        self.parser = parser.construct(vocab=vocab, input_dim=text_encoder.state_dim)
        self._exact_match = ExactMatch()

    def forward(
        self,
        tokens: TextFieldTensors,
        layout: torch.Tensor,
        words: list[list[str]],
        trees: Optional[list[list[Tree]]] = None,
    ) -> dict[str, Any]:
        with bf16_where_fast(self.training, layout.device):
            batch = self.text_encoder(tokens, layout)
        if self.training:
            assert trees is not None
            return {"loss": self.parser.loss(batch, trees) / len(words)}
        found = [tree for (tree,) in self.parser.parse(batch, [[Tree(0, len(row))] for row in words])]
        for tree, (gold,) in zip(found, trees or ()):
            self._exact_match(tree, gold)
        return {"tree": [format_brackets(row, tree) for row, tree in zip(words, found)]}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return {} if self.training else {"exact_match": self._exact_match.get_metric(reset)}
