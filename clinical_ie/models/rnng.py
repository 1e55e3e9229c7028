"""The RNNG: Lerner et al., Learning the grammar of drug prescription."""

from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator

from clinical_ie.models.tree_model import Targets, TreeModel, Trees
from clinical_ie.modules.batch import EncodedBatch
from clinical_ie.modules.rnng.parser import Parser
from clinical_ie.modules.text_encoder import TextEncoder


@Model.register("rnng")
class Rnng(TreeModel):
    """The text encoder, which is the buffer, reads a whole document. The parser takes all its sentences at once."""

    def __init__(
        self,
        vocab: Vocabulary,
        text_encoder: TextEncoder,
        parser: Lazy[Parser],
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self._add_status_head(text_encoder.state_dim)
        self.text_encoder = text_encoder
        self.parser = parser.construct(vocab=vocab, input_dim=text_encoder.state_dim)
        if initializer is not None:
            initializer(self)

    def _loss(
        self, tokens: TextFieldTensors, layout: torch.Tensor, targets: Targets
    ) -> tuple[torch.Tensor, EncodedBatch]:
        batch = self.text_encoder(tokens, layout)
        return self.parser.loss(batch, targets.trees), batch

    def _parse(self, tokens: TextFieldTensors, layout: torch.Tensor, sentences: Trees) -> tuple[Trees, EncodedBatch]:
        batch = self.text_encoder(tokens, layout)
        return self.parser.parse(batch, sentences), batch
