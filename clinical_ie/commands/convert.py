"""`clinical-ie convert`."""

import argparse

from clinical_ie.commands.base import Command
from clinical_ie.commands.transfer import Transfer, add_transfer_arguments
from clinical_ie.extraction.extractor import load_terminology
from clinical_ie.normalize.values import add_values


@Command.register("convert")
class Convert(Command):
    """Convert transcripts, notes and labels from one format to another."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_transfer_arguments(parser)

    def run(self, args: argparse.Namespace) -> None:
        transfer = Transfer(args)
        terminology = load_terminology(transfer.terminologies)
        transfer.write(add_values(record, terminology) for _, record in transfer.records())
        transfer.finish()
