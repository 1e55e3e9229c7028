"""Turns a model's raw scores into probabilities that a mention is right."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import torch

from clinical_ie.documents.record import Mention, Record, place

_FEWEST_EXAMPLES = 30


def judged_mentions(record: Record) -> Iterator[tuple[tuple[str, bool], tuple, Mention]]:
    """Yields each mention's group (its layer, and whether it is a property), all that must be right, and itself."""
    for entity in record.get("entities", ()):
        yield (entity["type"], False), (place(entity), entity.get("label"), entity.get("status")), entity
        for prop in entity.get("properties", ()):
            yield (entity["type"], True), (place(prop), prop["type"], prop.get("label"), place(entity)), prop
    for prop in record.get("unlinked", ()):
        yield (prop["of"], True), (place(prop), prop["type"], prop.get("label"), None), prop


def outcomes(pairs: Iterable[tuple[Record, Record]]) -> dict[tuple[str, bool], list[tuple[float, bool]]]:
    """For each group, every predicted mention's confidence and whether it is right, from (gold, predicted) pairs."""
    found = defaultdict(list)
    for gold, predicted in pairs:
        truth = {(group, claim) for group, claim, _ in judged_mentions(gold)}
        for group, claim, mention in judged_mentions(predicted):
            found[group].append((mention.get("confidence", 1.0), (group, claim) in truth))
    return found


class Calibrator(torch.nn.Module):
    """Platt scaling of the confidences of each layer's entities and properties. It starts as the identity."""

    def __init__(self, entity_types: list[str]) -> None:
        super().__init__()
        self._groups = [(name, is_property) for name in sorted(entity_types) for is_property in (False, True)]
        self.lines: torch.Tensor
        self.register_buffer("lines", torch.tensor([[1.0, 0.0]] * len(self._groups)))

    def forward(self, records: list[Record]) -> None:
        """Rewrites the confidences in place."""
        lines = dict(zip(self._groups, self.lines.tolist()))
        for record in records:
            for group, _, mention in judged_mentions(record):
                if "confidence" in mention and group in lines:
                    slope, intercept = lines[group]
                    logit = slope * _logit(mention["confidence"]) + intercept
                    mention["confidence"] = round(0.5 + 0.5 * math.tanh(logit / 2), 4)

    def fit(self, pairs: Iterable[tuple[Record, Record]]) -> None:
        """Learns from held-out (gold, predicted) pairs that were predicted with the current lines."""
        from sklearn.linear_model import LogisticRegression

        for group, examples in outcomes(pairs).items():
            right = [is_right for _, is_right in examples]
            if group in self._groups and len(examples) >= _FEWEST_EXAMPLES and 0 < sum(right) < len(right):
                fitted = LogisticRegression().fit([[_logit(confidence)] for confidence, _ in examples], right)
                if fitted.coef_[0, 0] > 0:
                    line = self.lines[self._groups.index(group)]
                    line *= float(fitted.coef_[0, 0])
                    line[1] += float(fitted.intercept_[0])


def _logit(probability: float) -> float:
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(clipped / (1 - clipped))
