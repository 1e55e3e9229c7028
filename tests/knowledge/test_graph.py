import shutil

import numpy as np
import pytest
import torch
from allennlp.data import Token, Vocabulary
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from clinical_ie.documents.record import InputError
from clinical_ie.features.knowledge_graph import NodeEmbedder, NodeIndexer, NodeTypesEmbedder
from clinical_ie.terminology.graph import KnowledgeGraph
from clinical_ie.terminology.graph_building import build_graph
from clinical_ie.terminology.matcher import Terminology
from clinical_ie.terminology.sources import Concept
from tests.command_line import run
from tests.knowledge.sources import all_knowledge, write_graph, write_terms
from tests.training_runs import LABELLED, read_jsonl, train_small


def build(folder, *options):
    result = run("build-graph", write_terms(folder), "-o", folder / "out", *options)
    if result.status:
        raise InputError(result.err)
    graph = KnowledgeGraph.load(folder / "out")
    return {concept.name: (concept, vector) for concept, vector in zip(graph.terminology.concepts, graph.vectors)}


def test_the_command_trains_vectors_and_finds_categories(tmp_path):
    nodes = build(tmp_path, "--dim", 16)
    for name, alike in [("zorbolol", "fenolol"), ("quixapril", "vandapril"), ("cough", "airway finding")]:
        assert max(nodes.keys() - {name}, key=lambda other: nodes[name][1] @ nodes[other][1]) == alike
    assert nodes["cough"][0].types == ("symptom", "airway finding")
    with pytest.raises(InputError, match="exists"):
        build(tmp_path)


def test_own_vectors_by_id_or_term(tmp_path):
    (tmp_path / "own.vec").write_text("4 2\nS2 1 2\ncough 9 9\nAirway_finding 3 4\nother 5 6\n")
    nodes = build(tmp_path, "--vectors", tmp_path / "own.vec")
    assert [nodes[name][1].tolist() for name in ("cough", "airway finding", "fenolol")] == [[1, 2], [3, 4], [0, 0]]


@pytest.mark.parametrize(
    "text, cause", [("S1 1 2\nS2 1\n", "line 2"), ("S1 nan\n", "finite"), ("S1 a 1\n", "numbers"), ("x 1\n", "no line")]
)
def test_bad_vectors_are_refused(tmp_path, text, cause):
    (tmp_path / "own.vec").write_text(text)
    with pytest.raises(InputError, match=cause):
        build(tmp_path, "--vectors", tmp_path / "own.vec")
    assert not (tmp_path / "out").exists()


def test_a_cycle_of_parents_is_harmless():
    concepts = [Concept("a", "a", ("term",), parents=("b",)), Concept("b", "b", ("term",), parents=("a", "b"))]
    assert np.isfinite(build_graph(Terminology(concepts), dim=4).vectors).all()


def test_words_get_their_node_or_a_learned_unknown(tmp_path):
    graph = str(write_graph(tmp_path))
    tokens = [Token(word) for word in ["an", "Airway", "finding", "fenolol"]]
    nodes = torch.from_numpy(NodeIndexer(graph).tokens_to_indices(tokens, Vocabulary())["nodes"])
    assert nodes.tolist() == [0, 2, 2, 15]

    embedder = NodeEmbedder(graph, 3)
    embedded = embedder(nodes)
    vector = torch.from_numpy(KnowledgeGraph.load(tmp_path / "graph").vectors[1])
    torch.testing.assert_close(embedded[:2], embedder.projection(torch.stack([embedder.unknown, vector])))
    embedded.sum().backward()
    assert embedder.unknown.grad.any()

    types = NodeTypesEmbedder(graph, 3)
    torch.nn.init.eye_(types.projection.weight)
    # The columns are airway finding, medication and symptom.
    assert types(nodes).tolist() == [[0, 0, 0], [1, 0, 1], [1, 0, 1], [0, 1, 0]]


def test_an_archive_works_once_moved_and_without_its_sources(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    data = shutil.copy(LABELLED, home)
    archive = train_small("rsat.jsonnet", home, all_knowledge(home) + "epochs: 25, augmenters: [], dropout: 0", data)
    before = Predictor.from_archive(load_archive(archive)).predict_batch_json(read_jsonl(LABELLED))
    moved = shutil.move(archive, tmp_path)
    shutil.rmtree(home)
    assert Predictor.from_archive(load_archive(moved)).predict_batch_json(read_jsonl(LABELLED)) == before
    assert any(record["entities"] for record in before)
