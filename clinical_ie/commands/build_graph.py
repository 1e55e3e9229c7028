"""`clinical-ie build-graph`."""

import argparse
from pathlib import Path

from clinical_ie.commands.base import Command
from clinical_ie.documents.record import InputError
from clinical_ie.formats.outputs import atomic_output
from clinical_ie.terminology.graph_building import build_graph
from clinical_ie.terminology.matcher import Terminology


@Command.register("build-graph")
class BuildGraph(Command):
    """Build a knowledge graph from terminologies, and train its node vectors."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("sources", nargs="+", type=Path, help="OBO, TSV and CSV files")
        parser.add_argument("-o", "--output", required=True, type=Path, help="a new folder")
        parser.add_argument("--dim", type=int, default=64, help="the size of the vectors to train")
        parser.add_argument("--epochs", type=int, default=10, help="passes over the edges")
        parser.add_argument("--vectors", type=Path, help="your own vectors, in word2vec's text format")

    def run(self, args: argparse.Namespace) -> None:
        if min(args.dim, args.epochs) < 1:
            raise InputError("--dim and --epochs must be at least 1")
        with atomic_output(args.output, is_folder=True) as draft:
            graph = build_graph(Terminology.from_files(args.sources), args.dim, args.epochs, args.vectors)
            graph.save(draft)
        with_vector = int(graph.vectors.any(axis=1).sum())
        print(f"{len(graph.vectors)} nodes, {with_vector} with a vector, of {len(graph.type_counts())} types")
