"""The rows of Lerner et al.'s tables: entities and events by label, and relations by level and by length."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import median

from clinical_ie.documents.record import Record, place, turns_of
from clinical_ie.documents.words import WORD
from clinical_ie.metrics.tasks import Task, kind, links, tasks_for

_TASKS = tasks_for(["medication"])


def _of_label(task: Task, label: str, record: Record) -> set[tuple]:
    return {item for item in task(record) if item[-1] == label}


def _of_level(shared: bool, record: Record) -> set[tuple]:
    """A relation is a prescription's if its property belongs to several drugs, and otherwise drug-and-attributes."""
    drugs = Counter((place(prop), kind(prop)) for _, prop in links(record, "medication"))
    return {item for item in _TASKS["rx_relations"](record) if (drugs[item[1:]] > 1) == shared}


def _length(record: Record, relation: tuple) -> int:
    """The tokens from the drug to the property, both included."""
    (first_turn, start, _), (last_turn, _, end) = sorted(relation[:2])
    texts = [turn["text"] for turn in turns_of(record)[first_turn : last_turn + 1]]
    texts[-1] = texts[-1][:end]
    texts[0] = texts[0][start:]
    return sum(len(WORD.findall(text)) for text in texts)


def _of_length(task: Task, threshold: float, long: bool, record: Record) -> set[tuple]:
    return {item for item in task(record) if (_length(record, item) >= threshold) == long}


def relation_tasks(gold: Sequence[Record]) -> dict[str, Task]:
    """A relation is long from the median length of the gold relations of its level."""
    tasks: dict[str, Task] = {"relations": _TASKS["rx_relations"]}
    for name, shared in (("drug_and_attributes", False), ("prescription", True)):
        task = tasks[f"relations/{name}"] = partial(_of_level, shared)
        threshold = median([_length(record, item) for record in gold for item in task(record)] or [0])
        tasks[f"relations/{name}/short"] = partial(_of_length, task, threshold, False)
        tasks[f"relations/{name}/long"] = partial(_of_length, task, threshold, True)
    return tasks


def mention_tasks(gold: Sequence[Record]) -> dict[str, Task]:
    """Exact entities and events, each followed by its gold labels from the most to the least common."""
    tasks: dict[str, Task] = {}
    for name in ("entities", "events"):
        task = tasks[name] = _TASKS[f"rx_{name}"]
        counts = Counter(item[-1] for record in gold for item in task(record))
        for label in sorted(counts, key=lambda label: (-counts[label], label or "")):
            tasks[f"{name}/{label or 'medication'}"] = partial(_of_label, task, label)
    return tasks
