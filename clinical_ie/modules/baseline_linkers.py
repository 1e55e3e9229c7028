"""Other ways to link, which R-SAT is compared with (sections 6.4 and 6.6)."""

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from clinical_ie.modules.batch import DISTANCE_BUCKETS, distance_buckets
from clinical_ie.modules.linker import Candidates, Linker
from clinical_ie.nn.spans import span_members


@Linker.register("nearest")
class NearestMention(Linker):
    """The labelling guidelines' rule: the nearest entity in the sentence, else the one before, else the next."""

    def forward(self, candidates: Candidates) -> torch.Tensor:
        return candidates.nearest(candidates.mask).float()

    def loss(self, scores: torch.Tensor, candidates: Candidates, gold: torch.Tensor) -> torch.Tensor:
        return scores.new_zeros(len(scores))

    def decode(self, scores: torch.Tensor, candidates: Candidates) -> torch.Tensor:
        return scores


@Linker.register("property_label")
class PropertyLabel(Linker):
    """No buffer: a property predicts its entity's `key` class, and joins the nearest such entity."""

    def __init__(self, span_dim: int, entity_classes: dict[str, int], key: str = "label") -> None:
        super().__init__()
        self._key = key
        self.projection = torch.nn.Linear(span_dim, entity_classes[key])

    def forward(self, candidates: Candidates) -> torch.Tensor:
        return self.projection(candidates.properties.context)

    def loss(self, scores: torch.Tensor, candidates: Candidates, gold: torch.Tensor) -> torch.Tensor:
        targets = (candidates.spread(candidates.entity_classes[self._key]) * candidates.nearest(gold)).sum(1)
        return cross_entropy(scores, targets, reduction="none") * gold.any(1)

    def decode(self, scores: torch.Tensor, candidates: Candidates) -> torch.Tensor:
        confidence, best = scores.softmax(1).max(1, keepdim=True)
        alike = candidates.spread(candidates.entity_classes[self._key]) == best
        return candidates.nearest(alike & candidates.mask) * confidence


class PairClassifier(Linker):
    """Decides each pair on its own: `forward` gives a logit for each."""

    def __init__(self, threshold: float = 0.5) -> None:
        super().__init__()
        self._threshold = threshold

    def loss(self, scores: torch.Tensor, candidates: Candidates, gold: torch.Tensor) -> torch.Tensor:
        losses = binary_cross_entropy_with_logits(scores, gold.float(), reduction="none")
        return (losses * self._considered(candidates)).sum(1)

    def decode(self, scores: torch.Tensor, candidates: Candidates) -> torch.Tensor:
        return scores.sigmoid() * (scores.sigmoid() > self._threshold) * self._considered(candidates)

    def _considered(self, candidates: Candidates) -> torch.Tensor:
        return candidates.mask


@Linker.register("pairwise")
class Pairwise(PairClassifier):
    """After Lee et al. 2017: the states of the two spans' last tokens, and an embedding of their distance."""

    def __init__(self, state_dim: int, hidden_dim: int = 64, threshold: float = 0.5) -> None:
        super().__init__(threshold)
        # Together, one linear layer over the concatenation.
        self.entity = torch.nn.Linear(state_dim, hidden_dim)
        self.property = torch.nn.Linear(state_dim, hidden_dim, bias=False)
        self.distance = torch.nn.Embedding(DISTANCE_BUCKETS, hidden_dim)
        self.output = torch.nn.Linear(hidden_dim, 1)

    def forward(self, candidates: Candidates) -> torch.Tensor:
        states = candidates.batch.states
        hidden = candidates.spread(self.entity(states[candidates.entities.last]))
        hidden = hidden + self.property(states[candidates.properties.last])[:, None]
        return self.output((hidden + self.distance(distance_buckets(candidates.token_offsets()))).relu())[..., 0]


@Linker.register("bran")
class Bran(PairClassifier):
    """
    After Verga et al. 2018: a head and a tail network, a bilinear score for each pair of tokens, and log-sum-exp over
    the pairs of two mentions. As in the R-SAT paper, only pairs within `max_distance` tokens are considered.
    """

    def __init__(self, state_dim: int, hidden_dim: int = 64, max_distance: int = 40, threshold: float = 0.5) -> None:
        super().__init__(threshold)
        self._max_distance = max_distance
        self.head, self.tail = (
            torch.nn.Sequential(
                torch.nn.Linear(state_dim, hidden_dim), torch.nn.ReLU(), torch.nn.Linear(hidden_dim, hidden_dim)
            )
            for _ in range(2)
        )
        self.bilinear = torch.nn.Linear(hidden_dim, hidden_dim, bias=False)

    def forward(self, candidates: Candidates) -> torch.Tensor:
        entities, properties, states = candidates.entities, candidates.properties, candidates.batch.states
        rows, columns = self._considered(candidates).nonzero().unbind(1)
        chosen = candidates.indices[rows, columns]
        pair_of_head, heads = span_members(entities.first[chosen], entities.last[chosen])
        head_of_tail, tails = span_members(properties.first[rows[pair_of_head]], properties.last[rows[pair_of_head]])
        affinities = (self.bilinear(self.head(states[heads]))[head_of_tail] * self.tail(states[tails])).sum(1)
        summed = affinities.new_zeros(len(rows), dtype=torch.double)
        summed = summed.index_add(0, pair_of_head[head_of_tail], affinities.double().clamp(-600, 600).exp())
        return affinities.new_zeros(candidates.mask.shape).index_put((rows, columns), summed.log().to(affinities.dtype))

    def _considered(self, candidates: Candidates) -> torch.Tensor:
        return candidates.mask & (candidates.token_offsets().abs() <= self._max_distance)
