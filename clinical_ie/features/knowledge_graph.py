"""Knowledge graph features (R-SAT, section 5): words are matched to nodes, which have a vector and types."""

from pathlib import Path
from typing import Optional

import numpy as np
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.modules import TokenEmbedder

from clinical_ie.documents.words import stable_hash
from clinical_ie.features.array_indexer import ArrayIndexer
from clinical_ie.features.resources import archived
from clinical_ie.terminology.graph import KnowledgeGraph


def _archived_graph(folder: str, serialization_dir: Optional[str]) -> KnowledgeGraph:
    name = f"graph-{stable_hash(folder):08x}"
    return archived(serialization_dir, name, lambda to: KnowledgeGraph.load(Path(folder)).save(to), KnowledgeGraph.load)


@TokenIndexer.register("graph_nodes")
class NodeIndexer(ArrayIndexer):
    """Each word of a term gets the number of the term's first node, from 1. Other words get 0."""

    def __init__(self, graph: str, serialization_dir: Optional[str] = None) -> None:
        super().__init__()
        self._terminology = _archived_graph(graph, serialization_dir).terminology
        self._numbers = {concept.id: number for number, concept in enumerate(self._terminology.concepts, start=1)}

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
        nodes = np.zeros(len(tokens), dtype=np.int64)
        for start, end, concepts in self._terminology.match([token.text for token in tokens]):
            nodes[start:end] = self._numbers[concepts[0].id]
        return {"nodes": nodes}


@TokenEmbedder.register("graph_nodes")
class NodeEmbedder(TokenEmbedder):
    """
    A node's vector, or a learned UNK for a word without one, projected to `embedding_dim`. The vectors stay fixed, so
    nodes that training never meets keep their place among those that it does.
    """

    def __init__(self, graph: str, embedding_dim: int, serialization_dir: Optional[str] = None) -> None:
        super().__init__()
        vectors = torch.from_numpy(_archived_graph(graph, serialization_dir).vectors)
        self.register_buffer("vectors", torch.nn.functional.pad(vectors, (0, 0, 1, 0)), persistent=False)
        self.unknown = torch.nn.Parameter(torch.zeros(vectors.size(1)))
        self.projection = torch.nn.Linear(vectors.size(1), embedding_dim, bias=False)

    def get_output_dim(self) -> int:
        return self.projection.out_features

    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        vectors = self.vectors[nodes]
        return self.projection(torch.where(vectors.ne(0).any(-1, keepdim=True), vectors, self.unknown))


@TokenEmbedder.register("graph_node_types")
class NodeTypesEmbedder(TokenEmbedder):
    """Embeds the multi-hot vector of a node's types, which is zero for other words. Index with `graph_nodes`."""

    def __init__(self, graph: str, embedding_dim: int, serialization_dir: Optional[str] = None) -> None:
        super().__init__()
        loaded = _archived_graph(graph, serialization_dir)
        columns = {name: column for column, name in enumerate(sorted(loaded.type_counts()))}
        multi_hot = np.zeros((len(loaded.vectors) + 1, len(columns)), dtype=np.uint8)
        for number, concept in enumerate(loaded.terminology.concepts, start=1):
            multi_hot[number, [columns[name] for name in concept.types]] = 1
        self.register_buffer("multi_hot", torch.from_numpy(multi_hot), persistent=False)
        self.projection = torch.nn.Linear(len(columns), embedding_dim, bias=False)

    def get_output_dim(self) -> int:
        return self.projection.out_features

    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        return self.projection(self.multi_hot[nodes].to(self.projection.weight.dtype))
