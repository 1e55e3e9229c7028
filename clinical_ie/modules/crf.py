"""Linear-chain CRFs (R-SAT, section 4.2)."""

from typing import Optional

import torch
from allennlp.common import Registrable
from allennlp.modules.conditional_random_field import ConditionalRandomField

FORBIDDEN = -10000.0  # As in AllenNLP.


class Crf(ConditionalRandomField, Registrable):
    """AllenNLP's CRF, registered as `allennlp`. Calling it gives the summed log-likelihood. Rows must not be empty."""

    default_implementation = "batched"

    def __init__(self, num_tags: int, constraints: Optional[list[tuple[int, int]]] = None) -> None:
        super().__init__(num_tags, constraints)

    def decode(self, logits: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The best allowed tags. Shape: (rows, width), with 0 for padding."""
        tags = torch.zeros_like(mask, dtype=torch.long)
        for row, (path, _) in zip(tags, self.viterbi_tags(logits, mask)):
            row[: len(path)] = torch.tensor(path)
        return tags

    def marginals(self, logits: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The probability of each tag at each position: the gradient of the log partition function."""
        with torch.enable_grad():
            logits = logits.detach().requires_grad_()
            return torch.autograd.grad(self._input_likelihood(logits, self.transitions.detach(), mask).sum(), logits)[0]


Crf.register("allennlp")(Crf)


@Crf.register("batched")
class BatchedCrf(Crf):
    """
    The same weights and values in log2(width) steps. A position is a matrix of scores from each tag to each tag, and
    a sequence is the product of its matrices, taken pair by pair. Work per token is cubic in the number of tags, so
    this suits a few tags and long rows.
    """

    def _input_likelihood(self, logits: torch.Tensor, transitions: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        logits = logits.double()
        peaks = logits.detach().amax(-1, keepdim=True)
        identity = torch.eye(self.num_tags, dtype=logits.dtype, device=logits.device)
        # Shape: (rows, width, tags, tags). The first position comes from the start, whatever the tag before it.
        entering = torch.cat([self.start_transitions.expand_as(transitions)[None], transitions[None]]).double().exp()
        steps = (
            entering[torch.arange(mask.size(1), device=mask.device).clamp(max=1)] * (logits - peaks).exp()[:, :, None]
        )
        steps = torch.where(mask[..., None, None], steps, identity)
        log_scale = (peaks[..., 0] * mask).sum(1)
        while steps.size(1) > 1:
            if steps.size(1) % 2:
                steps = torch.cat([steps, identity.expand(len(steps), 1, -1, -1)], dim=1)
            left, right = steps.view(len(steps), -1, 2, self.num_tags, self.num_tags).unbind(2)
            steps = left @ right
            scale = steps.detach().sum((2, 3), keepdim=True)
            steps, log_scale = steps / scale, log_scale + scale.log().sum((1, 2, 3))
        return (steps[:, 0, 0] @ self.end_transitions.double().exp()).log() + log_scale

    def _joint_likelihood(
        self, logits: torch.Tensor, transitions: torch.Tensor, tags: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        emitted = logits.gather(2, tags[..., None])[..., 0].double() * mask
        moves = transitions.flatten().index_select(0, (tags[:, :-1] * self.num_tags + tags[:, 1:]).flatten())
        moved = moves.view_as(tags[:, 1:]).double() * mask[:, 1:]
        last = tags.gather(1, mask.sum(1, keepdim=True) - 1)[:, 0]
        return self.start_transitions[tags[:, 0]] + emitted.sum(1) + moved.sum(1) + self.end_transitions[last]

    def forward(self, inputs: torch.Tensor, tags: torch.Tensor, mask: Optional[torch.Tensor] = None) -> torch.Tensor:
        return super().forward(inputs, tags, mask).float()

    @torch.no_grad()
    def decode(self, logits: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        count, allowed = self.num_tags, self._constraint_mask.bool()
        transitions = self.transitions.masked_fill(~allowed[:count, :count], FORBIDDEN)
        starts = self.start_transitions.masked_fill(~allowed[count, :count], FORBIDDEN)
        ends = self.end_transitions.masked_fill(~allowed[:count, count + 1], FORBIDDEN)
        identity = torch.eye(count, dtype=torch.double, device=logits.device).log()[..., None, None]
        # Shape: (from tag, to tag, rows, width). The long axis is last, for the processor's vector units.
        emitted = logits.double().permute(2, 0, 1).contiguous()
        steps = transitions[..., None, None] + emitted
        steps[..., 0] = starts[:, None] + emitted[..., 0]
        steps = torch.where(mask, steps, identity)

        halves = []
        while steps.size(-1) > 1:
            if steps.size(-1) % 2:
                steps = torch.cat([steps, identity.expand(-1, -1, len(mask), 1)], dim=-1)
            left, right = steps[..., 0::2].contiguous(), steps[..., 1::2].contiguous()
            halves.append((left, right))
            steps = left[:, :1] + right[:1]
            for middle in range(1, count):
                torch.maximum(steps, left[:, middle, None] + right[middle], out=steps)

        # Shape: (rows, blocks), the last tag of each block. Knowing both ends of a block gives the tag at its middle.
        tags = (steps[0] + ends[:, None, None]).argmax(0)
        for left, right in reversed(halves):
            tags = tags[:, : left.size(-1)]
            before = torch.nn.functional.pad(tags[:, :-1], (1, 0))
            into = left.gather(0, before.expand(1, count, -1, -1))[0]
            out_of = right.gather(1, tags.expand(count, 1, -1, -1))[:, 0]
            tags = torch.stack([(into + out_of).max(0).indices, tags], dim=-1).flatten(1)
        return tags[:, : mask.size(1)] * mask
