"""What a head can weigh besides the span itself."""

import re

import torch

from clinical_ie.documents.words import stem_hash
from clinical_ie.modules.attribute_head import Evidence
from clinical_ie.modules.batch import DISTANCE_BUCKETS, EncodedBatch, Spans, distance_buckets, nearest_spans


@Evidence.register("answering_turns")
class AnsweringTurns(Evidence):
    """Reads how the next `turns` turns begin: a symptom in a question takes its status from the answer."""

    def __init__(self, classes: list[str], span_dim: int, state_dim: int, turns: int = 2, hidden_dim: int = 96) -> None:
        super().__init__()
        self._turns = turns
        self.scorer = torch.nn.Sequential(
            torch.nn.Linear(span_dim + turns * state_dim, hidden_dim),
            torch.nn.ReLU(),
            torch.nn.Linear(hidden_dim, len(classes)),
        )

    def forward(self, logits: torch.Tensor, spans: Spans, batch: EncodedBatch) -> torch.Tensor:
        markers = batch.is_marker.flatten().nonzero()[:, 0]
        closing = batch.is_marker.sum(1).cumsum(0)[batch.row_of(spans.first)] - 1
        following = batch.turns[spans.first, None] + torch.arange(1, self._turns + 1, device=markers.device)
        answers = batch.states.index_select(0, markers[torch.minimum(following, closing[:, None])].flatten())
        return self.scorer(torch.cat([spans.context, answers.view(len(spans), -1)], dim=1))


@Evidence.register("other_mentions")
class OtherMentions(Evidence):
    """The visit's other mentions vote with their own classes: a bare `pain` follows an earlier `knee pain`."""

    def __init__(self, span_dim: int, neighbours: int = 48, hidden_dim: int = 32) -> None:
        super().__init__()
        self._neighbours = neighbours
        self.query = torch.nn.Linear(span_dim, hidden_dim)
        self.key = torch.nn.Linear(span_dim, hidden_dim)
        self.distance = torch.nn.Embedding.from_pretrained(torch.zeros(DISTANCE_BUCKETS, 1), freeze=False)
        self.gate = torch.nn.Linear(span_dim, 1)

    def forward(self, logits: torch.Tensor, spans: Spans, batch: EncodedBatch) -> torch.Tensor:
        others, present = nearest_spans(batch, spans.first, spans, self._neighbours)
        ranks = others - torch.arange(len(spans), device=others.device)[:, None]
        present = present & (ranks != 0)
        keys = torch.nn.functional.embedding(others, self.key(spans.context))
        scores = (keys * self.query(spans.context)[:, None]).mean(-1) + self.distance(distance_buckets(ranks))[..., 0]
        attention = scores.float().masked_fill(~present, -1e4).softmax(-1) * present
        # Torch 1.12 differentiates the weights of a bag only if its table needs a gradient too.
        ballots = logits.detach().float().softmax(-1).requires_grad_(attention.requires_grad)
        votes = torch.nn.functional.embedding_bag(others, ballots, per_sample_weights=attention, mode="sum")
        return torch.nn.functional.softplus(self.gate(spans.context)) * torch.log1p(votes * 30)


@Evidence.register("label_names")
class LabelNames(Evidence):
    """
    Uses the words in the names of classes, which helps the rare ones. Classes share the weights of the words that they
    share, and `sym/msk/knee_pain` gains where `knee` stands in the span, or within each of `reaches` tokens of it.
    """

    def __init__(self, classes: list[str], span_dim: int, reaches: tuple[int, int, int] = (6, 40, 600)) -> None:
        super().__init__()
        names = [{stem_hash(word) for word in re.findall(r"[^\W_]+", name) or [name]} for name in classes]
        stems = sorted(set().union(*names))
        self.register_buffer("stems", torch.tensor(stems), persistent=False)
        self.register_buffer("reaches", torch.tensor([0, *reaches]), persistent=False)
        # Shape: (stems, classes)
        in_name = torch.tensor([[float(stem in name) for name in names] for stem in stems])
        self.register_buffer("in_name", in_name, persistent=False)
        self.shared = torch.nn.Linear(span_dim, len(stems), bias=False)
        self.gates = torch.nn.Linear(span_dim, len(reaches) + 1)
        self.importance = torch.nn.Parameter(torch.ones(len(stems)))

    def forward(self, logits: torch.Tensor, spans: Spans, batch: EncodedBatch) -> torch.Tensor:
        stems, reaches = self.get_buffer("stems"), self.get_buffer("reaches")
        found = torch.searchsorted(stems, batch.stems.contiguous()).clamp(max=len(stems) - 1)
        hits = (stems[found] == batch.stems).nonzero()[:, 0]
        # Shape: (hits + 1, stems), how often each stem occurs before each hit.
        running = logits.new_zeros(len(hits) + 1, len(stems), dtype=torch.float)
        running[torch.arange(1, len(hits) + 1, device=hits.device), found[hits]] = 1
        running.cumsum_(0)
        row_start = batch.row_start(spans.first)[:, None]
        low = torch.maximum(spans.first[:, None] - reaches, row_start)
        high = torch.minimum(spans.last[:, None] + reaches + 1, row_start + batch.width)
        counts = running[torch.searchsorted(hits, high)] - running[torch.searchsorted(hits, low)]
        matches = (torch.nn.functional.softplus(self.gates(spans.context))[..., None] * counts.log1p()).sum(1)
        return (self.shared(spans.context) + matches * self.importance) @ self.get_buffer("in_name")

    def adopt(self, trained: "LabelNames") -> None:
        """Takes the weights of a module whose classes are among this one's."""
        rows = torch.searchsorted(self.get_buffer("stems"), trained.get_buffer("stems").to(self.importance.device))
        self.shared.weight.data[rows] = trained.shared.weight.to(rows.device)
        self.importance.data[rows] = trained.importance.to(rows.device)
        self.gates.load_state_dict(trained.gates.state_dict())
