"""`clinical-ie corpus`."""

import argparse
from pathlib import Path

from clinical_ie.commands.base import Command
from clinical_ie.corpora.public import NAMES, build
from clinical_ie.corpora.sources import DEFAULT_MIRROR, cache_folder


@Command.register("corpus")
class Corpus(Command):
    """Download a public corpus or terminology, check it, and print the paths of its files."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("corpus", choices=NAMES)
        parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="else the cache")
        parser.add_argument("--source", type=Path, metavar="DIR", help="take the files from here, and download nothing")
        parser.add_argument("--mirror", default=DEFAULT_MIRROR, metavar="URL", help="serves REPOSITORY/COMMIT/PATH")

    def run(self, args: argparse.Namespace) -> None:
        for path in build(args.corpus, args.output or cache_folder() / args.corpus, args.source, args.mirror):
            print(path)
