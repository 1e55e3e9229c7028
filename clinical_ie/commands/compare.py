"""`clinical-ie compare`."""

import argparse
import json
from pathlib import Path
from typing import Any

from allennlp.commands import Subcommand
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from clinical_ie.commands.base import Command
from clinical_ie.corpora.paths import read_records
from clinical_ie.documents.record import Record
from clinical_ie.formats.outputs import atomic_output
from clinical_ie.metrics.scoring import score
from clinical_ie.metrics.tasks import tasks_for
from clinical_ie.models.record_model import RecordModel
from clinical_ie.models.rsat import Rsat

Scores = dict[str, dict[str, Any]]

_COLUMNS = {
    "end to end": ["sx_property", "sx_status", "rx_property", "rx_status"],
    "relation only": ["sx_property", "rx_property", "sx_relations_across_turns", "rx_relations_across_turns"],
}


@Subcommand.register("compare")
class Compare(Command):
    """Train several configs on the same data, and print their scores as R-SAT's Tables 3 and 4."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("configs", nargs="+", type=Path)
        parser.add_argument("--train", nargs="+", required=True, help="training data")
        parser.add_argument("--dev", nargs="+", required=True, help="data that chooses the best epoch")
        parser.add_argument("--test", nargs="+", required=True, help="data to score")
        parser.add_argument("-s", "--runs", required=True, type=Path, help="a folder; finished runs in it are reused")

    def run(self, args: argparse.Namespace) -> None:
        gold = [record for _, record in read_records(args.test)]
        results = {}
        for config in args.configs:
            folder = args.runs / config.stem
            if not (folder / "model.tar.gz").exists():
                data = {"train_data_path": args.train, "validation_data_path": args.dev}
                params = Params.from_file(config, data, ext_vars={"RUNS": str(args.runs)})
                train_model(params, folder, recover=(folder / "config.json").exists())
            results[config.stem] = _scores(folder, gold)
        with atomic_output(args.runs / "scores.json") as draft:
            draft.write_text(json.dumps(results, indent=1))
        for mode, columns in _COLUMNS.items():
            print(f"\nF1 with its 90% interval, {mode}:\n")
            print(_table({name: modes[mode] for name, modes in results.items() if mode in modes}, columns))


def _scores(folder: Path, gold: list[Record]) -> dict[str, Scores]:
    """By mode. A run that only pre-trains has none."""
    archive = load_archive(folder)
    if not isinstance(archive.model, RecordModel):
        return {}
    predictor, tasks = Predictor.from_archive(archive), tasks_for(archive.model.entity_types)
    scores = {"end to end": score(tasks, zip(gold, predictor.predict_batch_json(gold)))}
    if isinstance(archive.model, Rsat):
        archive.model.relation_only = True
        scores["relation only"] = score(tasks, zip(gold, predictor.predict_batch_json(gold)))
    return scores


def _table(rows: dict[str, Scores], columns: list[str]) -> str:
    def cell(scores: Scores, task: str) -> str:
        if task not in scores or not scores[task]["support"]:
            return "n/a"
        return "{:.3f} [{:.2f}, {:.2f}]".format(scores[task]["f1"], *scores[task]["interval"])

    lines = [["Config", *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(cell(scores, task) for task in columns)] for name, scores in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
