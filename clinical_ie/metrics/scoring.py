"""Micro-averaged precision, recall and F1, with bootstrap intervals over documents."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from clinical_ie.documents.record import Record
from clinical_ie.metrics.tasks import Bag, Task


def _credit(items: set[tuple], others: set[tuple]) -> float:
    """Each item earns the product, over its bags, of the share of its words that its best counterpart has."""
    alike = defaultdict(list)
    for other in others:
        exact, bags = _split(other)
        alike[exact].append(bags)
    partial = (
        max(
            (math.prod((a & b).total() / a.total() for a, b in zip(bags, theirs)) for theirs in alike[exact]), default=0
        )
        for exact, bags in map(_split, items - others)
    )
    return len(items & others) + math.fsum(partial)


def _split(item: tuple) -> tuple[tuple, list[Counter]]:
    return (
        tuple(part for part in item if not isinstance(part, Bag)),
        [Counter(part) for part in item if isinstance(part, Bag)],
    )


def count(tasks: dict[str, Task], gold: Record, predicted: Record) -> np.ndarray:
    """Shape: (tasks, 4): the predicted items' credit and their number, then the gold items' credit and their number."""
    pairs = ((task(gold), task(predicted)) for task in tasks.values())
    return np.array([(_credit(found, true), len(found), _credit(true, found), len(true)) for true, found in pairs])


def precision_recall_f1(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From summed counts, whose last axis is that of `count`."""
    precision = counts[..., 0] / np.maximum(counts[..., 1], 1)
    recall = counts[..., 2] / np.maximum(counts[..., 3], 1)
    return precision, recall, 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def score(
    tasks: dict[str, Task], pairs: Iterable[tuple[Record, Record]], level: float = 0.9, resamples: int = 1000
) -> dict[str, dict[str, Any]]:
    """Scores (gold, predicted) pairs. `interval` bounds F1, by resampling whole documents with a fixed seed."""
    counts = np.array([count(tasks, gold, predicted) for gold, predicted in pairs]).reshape(-1, len(tasks), 4)
    random = np.random.default_rng(0)
    samples = np.array([counts[random.integers(len(counts) or 1, size=len(counts))].sum(0) for _ in range(resamples)])
    low, high = np.quantile(precision_recall_f1(samples)[2], [(1 - level) / 2, (1 + level) / 2], axis=0)
    totals = counts.sum(0)
    precision, recall, f1 = precision_recall_f1(totals)
    return {
        name: {
            "precision": float(precision[index]),
            "recall": float(recall[index]),
            "f1": float(f1[index]),
            "interval": [float(low[index]), float(high[index])],
            "support": int(totals[index, 3]),
        }
        for index, name in enumerate(tasks)
    }
