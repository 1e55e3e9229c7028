"""Small knowledge sources for tests."""

import spacy
from spacy.training import Example

from clinical_ie.terminology.graph_building import build_graph
from clinical_ie.terminology.matcher import Terminology
from tests.training_runs import ROOT

KNOWLEDGE = f"(import '{ROOT}/training_config/lib/knowledge.libsonnet')"
TAGS = {"Take": "VB", "two": "CD", "pills": "NNS", ".": "."}


def write_terms(folder):
    rows = ["id,name,type,parents", "S0,finding,symptom,", "S1,airway finding,symptom,S0", "S2,cough,symptom,S1"]
    rows += [f"S{n},wheeze {n},symptom,airway finding" for n in range(3, 13)]
    rows += [f"M{name},{name},medication," for name in ("zorbolol", "fenolol", "quixapril", "vandapril")]
    (folder / "terms.csv").write_text("\n".join(rows))
    return folder / "terms.csv"


def write_graph(folder):
    build_graph(Terminology.from_files([write_terms(folder)]), dim=8).save(folder / "graph")
    return folder / "graph"


def write_tagger(folder):
    """A spaCy pipeline that has learned `TAGS`."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("tagger", config={"model": {"tok2vec": {"width": 16, "depth": 1, "embed_size": 64}}})
    examples = [Example.from_dict(nlp.make_doc(" ".join(TAGS)), {"tags": list(TAGS.values())})]
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.05
    for _ in range(20):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(folder / "tagger")
    return folder / "tagger"


def all_knowledge(folder):
    """Settings that switch on every source, each written into `folder`."""
    graph = write_graph(folder)
    return f"""
        inputs+: {{ nodes: {KNOWLEDGE}.nodes('{graph}'), terms: {KNOWLEDGE}.terminology(['{write_terms(folder)}']) }},
        features+: {{ types: {KNOWLEDGE}.node_types('{graph}'), pos: {KNOWLEDGE}.pos('{write_tagger(folder)}') }},
    """
