"""`clinical-ie configs`."""

import argparse
import shutil
from pathlib import Path

from clinical_ie.commands.base import Command
from clinical_ie.formats.outputs import atomic_output

SHIPPED_CONFIGS = Path(__file__).parent.parent / "training_config"


@Command.register("configs")
class Configs(Command):
    """Copy the shipped training configs into a new folder, to train with or to edit."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("-o", "--output", type=Path, default=Path("training_config"), help="a new folder")

    def run(self, args: argparse.Namespace) -> None:
        with atomic_output(args.output, is_folder=True) as draft:
            shutil.copytree(SHIPPED_CONFIGS, draft, dirs_exist_ok=True)
