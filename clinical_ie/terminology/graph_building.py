"""Makes a knowledge graph of a terminology: its edges, its nodes' types, and their vectors."""

from collections import Counter
from pathlib import Path
from typing import Optional

import numpy as np
import torch

from clinical_ie.documents.record import InputError
from clinical_ie.documents.words import WORD, normal_form
from clinical_ie.formats.decoding import open_text
from clinical_ie.terminology.graph import KnowledgeGraph
from clinical_ie.terminology.matcher import Terminology
from clinical_ie.terminology.sources import Concept

_CATEGORY_LEVELS = 3
_SMALLEST_CATEGORY = 10
_NEGATIVES = 5
_BATCH_SIZE = 4096
_FEWEST_STEPS = 100


def build_graph(
    terminology: Terminology, dim: int = 64, epochs: int = 10, vectors: Optional[Path] = None
) -> KnowledgeGraph:
    """Trains vectors of size `dim`, unless `vectors` names a file of them."""
    edges = _Edges(terminology)
    typed = Terminology(_with_categories(terminology.concepts, edges))
    if vectors is not None:
        return KnowledgeGraph(typed, read_vectors(vectors, terminology))
    return KnowledgeGraph(typed, _train_vectors(_contexts(terminology.concepts, edges), dim, epochs))


class _Edges:
    """Edges by id. A target that is not in the terminology keeps its name, and still joins the nodes that share it."""

    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        self.nodes = {concept.id: concept for concept in terminology.concepts}
        parents = {id: [self._id(name, node) for name in node.parents] for id, node in self.nodes.items()}
        self.related = {id: [self._id(name, node) for name in node.related] for id, node in self.nodes.items()}
        for id, others in [(id, list(others)) for id, others in self.related.items()]:
            for other in others:
                self.related.setdefault(other, []).append(id)
        # Each node's ancestors, nearest first, after the node itself.
        self.lineage = {id: _reachable(id, parents) for id in self.nodes}

    def _id(self, name: str, source: Concept) -> str:
        named = () if name in self.nodes else self._terminology.lookup(name)
        alike = [concept for concept in named if concept.types == source.types and concept.id != source.id]
        return next((concept.id for concept in (*alike, *named)), name)


def _reachable(start: str, edges: dict[str, list[str]]) -> list[str]:
    found, seen = [start], {start}
    for node in found:
        found += [other for other in dict.fromkeys(edges.get(node, ())) if other not in seen]
        seen.update(edges.get(node, ()))
    return found


def _with_categories(concepts: list[Concept], edges: _Edges) -> list[Concept]:
    """Adds as types the ancestors near the top of the hierarchy that have many nodes, such as `respiratory symptom`."""
    sizes = Counter(ancestor for lineage in edges.lineage.values() for ancestor in lineage)
    categories = {
        id: edges.nodes[id].name
        for id, lineage in edges.lineage.items()
        if 1 < len(lineage) <= _CATEGORY_LEVELS and sizes[id] >= _SMALLEST_CATEGORY
    }
    return [
        node._replace(types=(*node.types, *(categories[id] for id in edges.lineage[node.id] if id in categories)))
        for node in concepts
    ]


def _contexts(concepts: list[Concept], edges: _Edges) -> list[list[str]]:
    """
    What each node is trained to predict: its lineage, its neighbours, its types, and the words of its name and their
    endings. DrugBank's vocabulary has no edges, but a drug's ending often gives its class (-olol, -pril).
    """
    contexts = []
    for node in concepts:
        words = [normal_form(word) for word in WORD.findall(node.name) if len(word) > 2 and word.isalpha()]
        contexts.append(
            [f"node {id}" for id in edges.lineage[node.id] + edges.related[node.id]]
            + [f"word {word}" for word in words]
            + [f"ending {word[-length:]}" for word in words[:1] + words[1:][-1:] for length in (4, 5)]
            + [f"type {name}" for name in node.types]
        )
    counts = Counter(context for own in contexts for context in set(own))
    return [[c for c in dict.fromkeys(own) if counts[c] > 1 or c.startswith("type ")] for own in contexts]


def _train_vectors(contexts: list[list[str]], dim: int, epochs: int) -> np.ndarray:
    """Unit vectors, by word2vec's loss (skip-gram with negative sampling) and with a fixed seed."""
    numbers: dict[str, int] = {}
    pairs = torch.tensor([(n, numbers.setdefault(c, len(numbers))) for n, own in enumerate(contexts) for c in own])
    noise = torch.bincount(pairs[:, 1]).double() ** 0.75
    random = torch.Generator().manual_seed(0)
    tables = [
        (torch.randn(size, dim, generator=random) * 0.01).requires_grad_() for size in (len(contexts), len(noise))
    ]
    optimizer = torch.optim.Adam(tables, lr=0.03)
    signs = torch.tensor([1.0] + [-1.0] * _NEGATIVES)
    size = min(len(pairs), _BATCH_SIZE)
    for _ in range(max(epochs * len(pairs) // size, _FEWEST_STEPS)):
        nodes, true = pairs[torch.randint(len(pairs), (size,), generator=random)].T
        false = torch.multinomial(noise, size * _NEGATIVES, replacement=True, generator=random).view(size, -1)
        # Shape: (size, 1 + negatives, dim)
        candidates = torch.nn.functional.embedding(torch.cat([true[:, None], false], dim=1), tables[1])
        scores = (candidates * torch.nn.functional.embedding(nodes, tables[0])[:, None]).sum(-1)
        optimizer.zero_grad()
        (-torch.nn.functional.logsigmoid(scores * signs).sum()).backward()
        optimizer.step()
    return torch.nn.functional.normalize(tables[0].detach(), dim=1).numpy()


def read_vectors(path: Path, terminology: Terminology) -> np.ndarray:
    """Reads word2vec's or GloVe's text format. A key is a node's id or, with `_` for spaces, one of its terms."""
    numbers = {concept.id: number for number, concept in enumerate(terminology.concepts)}
    by_id: dict[int, np.ndarray] = {}
    by_term: dict[int, np.ndarray] = {}
    dim = 0
    with open_text(path, errors="replace") as lines:
        for line_number, line in enumerate(lines, start=1):
            key, *values = line.split() or [""]
            if not key or (line_number == 1 and len(values) == 1 and (key + values[0]).isdigit()):
                continue
            dim = dim or len(values)
            if key in numbers:
                by_id[numbers[key]] = _vector(values, dim, f"{path}, line {line_number}")
            for concept in terminology.lookup(key.replace("_", " ")):
                by_term.setdefault(numbers[concept.id], _vector(values, dim, f"{path}, line {line_number}"))
    if not by_id and not by_term:
        raise InputError(f"{path}: no line starts with the id or a term of a node")
    vectors = np.zeros((len(numbers), dim), dtype=np.float32)
    for number, vector in (by_term | by_id).items():
        vectors[number] = vector
    return vectors


def _vector(values: list[str], dim: int, origin: str) -> np.ndarray:
    try:
        vector = np.array(values, dtype=np.float32)
    except ValueError:
        raise InputError(f"{origin}: not a key and then numbers; write `_` for the spaces in a key") from None
    if not 0 < len(vector) == dim or not np.isfinite(vector).all():
        raise InputError(f"{origin}: a vector must be finite numbers, as many as in the first one")
    return vector
