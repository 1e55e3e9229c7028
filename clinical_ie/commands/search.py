"""`search`: Bayesian search of hyperparameters (Lerner et al., "Training and model selection")."""

import argparse
import json
from pathlib import Path

from clinical_ie.commands.base import Command
from clinical_ie.training.search import search


@Command.register("search")
class SearchCommand(Command):
    """
    Search for the best settings of any config, with Optuna (the `search` extra).

    Each trial is a training run in its own folder. Run the command again to continue a search.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("config", type=Path, help="a training config")
        parser.add_argument("space", type=Path, help="a JSON file of settings and their ranges or choices")
        parser.add_argument("-s", "--serialization-dir", type=Path, required=True, help="the folder for the trials")
        parser.add_argument("--trials", type=int, default=20, help="how many more trials to run (default: 20)")

    def run(self, args: argparse.Namespace) -> None:
        print(json.dumps(search(args.config, args.space, args.serialization_dir, args.trials), indent=2))
