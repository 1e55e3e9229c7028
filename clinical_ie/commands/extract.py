"""`clinical-ie extract`."""

import argparse
from functools import partial
from pathlib import Path

from clinical_ie.commands.base import Command
from clinical_ie.commands.transfer import Transfer, add_transfer_arguments
from clinical_ie.extraction.archives import ready_model
from clinical_ie.extraction.extractor import load
from clinical_ie.extraction.journal import Journal
from clinical_ie.formats.outputs import is_stream


@Command.register("extract")
class Extract(Command):
    """
    Extract symptoms and medications from transcripts and notes.
    To resume a run that was interrupted, give the same command again.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_transfer_arguments(parser)
        parser.add_argument("--model", action="append", type=Path, metavar="ARCHIVE", help="else the ready model")
        parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
        parser.add_argument("--min-confidence", type=float, default=0.0, metavar="P", help="drops mentions below it")
        parser.add_argument("--include-package", action="append", default=[], help="with a model's own components")

    def run(self, args: argparse.Namespace) -> None:
        models = args.model or [ready_model()]
        model_files = [file for model in models for file in _files_of(model)]
        transfer = Transfer(args, model_files)
        extractor = load(
            *models, device=args.device, min_confidence=args.min_confidence, terminology=transfer.terminologies
        )
        records = transfer.records(ignore_labels=not extractor.needs_labels)
        compute = partial(extractor.results, on_error=transfer.report)
        if transfer.output is None or is_stream(transfer.output):
            transfer.write(result for _, result in compute(records))
        else:
            journal = Journal(transfer.output, [*model_files, *transfer.terminologies], args.min_confidence)
            with journal:
                transfer.write(journal.results(records, compute))
        transfer.finish()


def _files_of(model: Path) -> list[Path]:
    """An archive, or the config and weights in a training run's folder."""
    return sorted(path for path in model.iterdir() if path.suffix in (".json", ".th")) if model.is_dir() else [model]
