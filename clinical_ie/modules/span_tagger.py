"""The span extraction layer (R-SAT, section 4.2)."""

from collections.abc import Sequence

import torch
from allennlp.common import Lazy
from allennlp.modules.conditional_random_field.conditional_random_field import allowed_transitions

from clinical_ie.modules.batch import EncodedBatch
from clinical_ie.modules.crf import FORBIDDEN, Crf


class SpanTagger(torch.nn.Module):
    """A CRF over BIO `tags`, `O`, then a `B-` and an `I-` for each kind. No span covers a turn's marker."""

    def __init__(self, tags: Sequence[str], state_dim: int, crf: Lazy[Crf]) -> None:
        super().__init__()
        self.projection = torch.nn.Linear(state_dim, len(tags))
        self.crf = crf.construct(num_tags=len(tags), constraints=allowed_transitions("BIO", dict(enumerate(tags))))
        with torch.no_grad():
            self.projection.bias[0] = 3.0  # Most words are outside.

    def forward(self, batch: EncodedBatch) -> torch.Tensor:
        """Shape: (rows, width, tags)"""
        return self.projection(batch.states).view(*batch.mask.shape, -1).float()

    def loss(self, logits: torch.Tensor, tags: torch.Tensor, batch: EncodedBatch) -> torch.Tensor:
        return -self.crf(logits, tags, batch.mask)

    def decode(self, logits: torch.Tensor, batch: EncodedBatch) -> torch.Tensor:
        """Shape: (rows * width,)"""
        logits = logits.detach().clone()
        logits[..., 1:].masked_fill_(batch.is_marker[..., None], FORBIDDEN)
        return self.crf.decode(logits, batch.mask).flatten()

    def certainty(self, logits: torch.Tensor, tags: torch.Tensor, batch: EncodedBatch) -> torch.Tensor:
        """Shape: (rows * width,), the marginal probability of each tag."""
        return self.crf.marginals(logits, batch.mask).flatten(0, 1).gather(1, tags[:, None])[:, 0]


def tagged_spans(tags: torch.Tensor, begin_tag: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The first and last positions of the spans of one kind, in well-formed tags."""
    continues = tags == begin_tag + 1
    begins = tags == begin_tag
    ends = (begins | continues) & ~torch.nn.functional.pad(continues[1:], (0, 1))
    return begins.nonzero()[:, 0], ends.nonzero()[:, 0]
