"""`rules`: writes transition rules from labelled data, and lists the annotations that break them."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

from clinical_ie.commands.base import Command
from clinical_ie.corpora.paths import read_records, resolve
from clinical_ie.dataset_readers.record_trees import RecordTrees
from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.documents.record import InputError, describe
from clinical_ie.documents.rules import Rules, observations
from clinical_ie.documents.trees import Node, Tree
from clinical_ie.formats.brackets import read_trees
from clinical_ie.formats.outputs import atomic_output


@Command.register("rules")
class RulesCommand(Command):
    """
    Induce the RNNG's transition rules from labelled data, or list the annotations that break them.

    `check` prints places and never text. Its exit status is 1 if an annotation breaks a rule or fits no tree.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("action", choices=["induce", "check"])
        parser.add_argument("rules", type=Path, help="the JSON file of rules to create, or to check against")
        parser.add_argument("data", nargs="+", help="labelled records, in any input format")
        parser.add_argument("--brackets", action="store_true", help="the data are bracketed trees")
        parser.add_argument("--entity-type", default="medication", help="the layer to make trees of")

    def run(self, args: argparse.Namespace) -> None:
        (self._induce if args.action == "induce" else self._check)(args)

    def _induce(self, args: argparse.Namespace) -> None:
        if args.rules.exists():
            raise InputError(f"{args.rules} exists, and may hold edited rules; choose another file")
        seen = {one for _, _, trees, _ in _annotated(args) for tree in trees for one in observations(tree)}
        rules = Rules.induce(seen)
        if len(rules.limits) == 1:
            raise InputError("the data have no labels to induce rules from")
        with atomic_output(args.rules) as draft:
            rules.save(draft)

    def _check(self, args: argparse.Namespace) -> None:
        rules, faults = Rules.load(args.rules), 0
        for origin, document, trees, unfit in _annotated(args):
            broken = [f"{_place(node, document)}: {why}" for tree in trees for node, why in rules.violations(tree)]
            for fault in broken + unfit:
                print(f"{origin}: {fault}")
                faults += 1
        print(f"{faults} faults", file=sys.stderr)
        if faults:
            sys.exit(1)


def _annotated(args: argparse.Namespace) -> Iterator[tuple[str, Optional[TokenizedRecord], list[Tree], list[str]]]:
    """Each record's or line's origin, its tokens if it is a record, its trees, and what fits none of them."""
    if args.brackets:
        for path in args.data:
            yield from ((origin, None, [tree], []) for origin, _, tree in read_trees(resolve(path)))
        return
    for origin, record in read_records(args.data):
        document = TokenizedRecord(record, ClinicalTokenizer())
        trees, _, problems = RecordTrees(document, args.entity_type).gold()
        yield f"{origin}: {describe(record)}", document, trees, [f"{n} {cause}" for cause, n in (+problems).items()]


def _place(node: Node, document: Optional[TokenizedRecord]) -> str:
    if document is None:
        return f"words {node.start + 1}-{node.end}"
    mention = document.mention(node.start, node.end - 1)
    return (f"turn {mention['turn']}, " if "turn" in mention else "") + f"offsets {mention['start']}-{mention['end']}"
