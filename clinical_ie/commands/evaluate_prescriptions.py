"""`clinical-ie evaluate-prescriptions`."""

import argparse
import json
from pathlib import Path

from allennlp.predictors import Predictor

from clinical_ie.commands.base import Command
from clinical_ie.commands.score import score_table
from clinical_ie.corpora.paths import read_records
from clinical_ie.documents.record import InputError, describe
from clinical_ie.extraction.archives import load_checked
from clinical_ie.metrics.prescription_tasks import mention_tasks, relation_tasks
from clinical_ie.metrics.scoring import score
from clinical_ie.models.rsat import Rsat
from clinical_ie.models.tree_model import TreeModel


@Command.register("evaluate-prescriptions")
class EvaluatePrescriptions(Command):
    """
    Score a model on medications as the RNNG paper does: by label, by level of relation and by length.
    The rows under given_mentions link the gold mentions, and the others start from the text alone.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("model", type=Path, help="an archive, or the folder of a training run")
        parser.add_argument("gold", nargs="+", help="files or folders with labels")
        parser.add_argument("--json", action="store_true", help="print JSON in place of a table")

    def run(self, args: argparse.Namespace) -> None:
        gold = []
        for origin, record in read_records(args.gold):
            if "entities" not in record:
                raise InputError(f"{origin}: {describe(record)}: `entities` is missing")
            gold.append(record)
        archive = load_checked(args.model)
        model, predictor, relations = archive.model, Predictor.from_archive(archive), relation_tasks(gold)
        if "medication" not in model.entity_types:
            raise InputError(f"{args.model}: this model does not extract medications")
        scores: dict[str, dict] = {}
        if not model.relation_only:
            scores |= score(mention_tasks(gold) | relations, zip(gold, predictor.predict_batch_json(gold)))
        if isinstance(model, (TreeModel, Rsat)):
            model.relation_only = True
            linked = score(relations, zip(gold, predictor.predict_batch_json(gold)))
            scores |= {f"given_mentions/{name}": row for name, row in linked.items()}
        print(json.dumps(scores, indent=2) if args.json else score_table(scores))
