"""`clinical-ie score`."""

import argparse
import json
from pathlib import Path
from typing import Any

from clinical_ie.commands.base import Command
from clinical_ie.commands.transfer import add_reading_arguments
from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.record import describe
from clinical_ie.formats.base import ReadOptions
from clinical_ie.formats.inputs import Inputs
from clinical_ie.formats.outputs import atomic_output, refuse_as_output
from clinical_ie.metrics.comparison import differences, paired
from clinical_ie.metrics.scoring import score
from clinical_ie.metrics.tasks import tasks_for

_LEVEL = 0.9


@Command.register("score")
class Score(Command):
    """Score predictions against gold labels: precision, recall, and F1 with its interval."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("gold", help="a file or folder with labels")
        parser.add_argument("predicted", help="the same texts, with predictions")
        parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
        parser.add_argument("--errors", type=Path, metavar="FILE", help="list the errors here; it quotes the text")
        add_reading_arguments(parser)

    def run(self, args: argparse.Namespace) -> None:
        options = ReadOptions(encoding=args.encoding, mapping=args.mapping)
        gold, predicted = (Inputs([resolve(path)], options, "jsonl") for path in (args.gold, args.predicted))
        if args.errors:
            refuse_as_output(args.errors, [*gold.files, *predicted.files, Path(args.mapping or "")])
        pairs = paired(gold.records(), predicted.records())
        types = {entity["type"] for pair in pairs for record in pair for entity in record["entities"]}
        scores = score(tasks_for(sorted(types or {"symptom", "medication"})), pairs, _LEVEL)
        print(json.dumps(scores, indent=2) if args.json else score_table(scores))
        if args.errors:
            with atomic_output(args.errors) as draft, open(draft, "w", encoding="utf-8", errors="replace") as file:
                file.writelines(f"{describe(pair[0])}: {line}\n" for pair in pairs for line in differences(*pair))


def score_table(scores: dict[str, dict[str, Any]]) -> str:
    """A task with no gold items has no recall, so it shows no figures."""
    width = max(map(len, scores))
    lines = [f"{'task':{width}}  precision  recall     F1  {_LEVEL:.0%} interval  support"]
    for name, row in scores.items():
        low, high = row["interval"]
        figures = f"{row['precision']:9.3f}  {row['recall']:6.3f}  {row['f1']:5.3f}   {low:.3f}-{high:.3f}"
        lines.append(f"{name:{width}}  {figures if row['support'] else '-':>{len(figures)}}  {row['support']:7}")
    return "\n".join(lines)
