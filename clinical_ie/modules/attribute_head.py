"""The attribute tagging layer (R-SAT, section 4.3)."""

from typing import Optional

import torch
from allennlp.common import FromParams, Lazy, Registrable

from clinical_ie.modules.batch import EncodedBatch, Spans


class Evidence(torch.nn.Module, Registrable):
    """Returns what to add to a head's logits. Constructors may take `classes`, `span_dim` and `state_dim`."""

    def forward(self, logits: torch.Tensor, spans: Spans, batch: EncodedBatch) -> torch.Tensor:
        raise NotImplementedError


class AttributeHead(torch.nn.Module, FromParams):
    """
    A softmax over `classes` from a span's context, as in the paper, plus each kind of `evidence` in turn.
    `caution` is taken off a class's logit in prediction, for a class that does harm when it is wrong.
    """

    def __init__(
        self,
        classes: list[str],
        span_dim: int,
        state_dim: int,
        evidence: Optional[list[Lazy[Evidence]]] = None,
        caution: Optional[dict[str, float]] = None,
    ) -> None:
        super().__init__()
        self.classes = classes
        self.register_buffer(
            "caution", torch.tensor([(caution or {}).get(name, 0.0) for name in classes]), persistent=False
        )
        self.projection = torch.nn.Linear(span_dim, len(classes))
        self.evidence = torch.nn.ModuleList(
            source.construct(classes=classes, span_dim=span_dim, state_dim=state_dim) for source in evidence or []
        )

    def forward(self, spans: Spans, batch: EncodedBatch) -> torch.Tensor:
        logits = self.projection(spans.context)
        for source in self.evidence if len(spans) else ():
            logits = logits + source(logits, spans, batch)
        return logits if self.training else logits - self.caution
