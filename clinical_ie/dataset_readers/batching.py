"""Batches of similar length, within a budget of padded tokens."""

import random
from collections.abc import Iterator, Sequence

from allennlp.data import BatchSampler, Instance


def batches_by_length(lengths: Sequence[int], max_tokens: int, noise: float = 0.0) -> list[list[int]]:
    """Groups indices so that rows times width stays within `max_tokens`. A longer row is a batch of its own."""
    jittered = [length * random.uniform(1 - noise, 1 + noise) for length in lengths] if noise else lengths
    batches: list[list[int]] = []
    width = 0
    for index in sorted(range(len(lengths)), key=jittered.__getitem__):
        width = max(width, lengths[index])
        if not batches or width * (len(batches[-1]) + 1) > max_tokens:
            batches.append([])
            width = lengths[index]
        batches[-1].append(index)
    return batches


@BatchSampler.register("token_budget")
class TokenBudgetSampler(BatchSampler):
    """Like `max_tokens_sampler`, which yields an empty batch when every document is longer than its budget."""

    def __init__(self, max_tokens: int, noise: float = 0.1) -> None:
        self._max_tokens, self._noise = max_tokens, noise

    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterator[list[int]]:
        batches = batches_by_length(_lengths(instances), self._max_tokens, self._noise)
        random.shuffle(batches)
        return iter(batches)

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        return len(batches_by_length(_lengths(instances), self._max_tokens))


def _lengths(instances: Sequence[Instance]) -> list[int]:
    return [len(instance["tokens"]) for instance in instances]
