"""What our subcommands share."""

import argparse
import inspect
import logging
import signal
import sys
from collections.abc import Callable

from allennlp.commands.subcommand import Subcommand
from allennlp.common.util import SigTermReceived

from clinical_ie.documents.record import InputError


class Command(Subcommand):
    """The docstring is the help. A fault in the user's input, or of the disk, is one line and exit status 1."""

    # AllenNLP would import allennlp-models, which starts downloads.
    requires_plugins = False

    @classmethod
    def register(cls, name: str) -> Callable[[type], type]:
        """AllenNLP keeps a registry for each class that is asked, and looks in that of `Subcommand`."""
        return Subcommand.register(name)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        raise NotImplementedError

    def run(self, args: argparse.Namespace) -> None:
        raise NotImplementedError

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        description = inspect.cleandoc(self.__doc__ or "")
        subparser = parser.add_parser(self.name, description=description, help=description.partition("\n")[0])
        self.add_arguments(subparser)
        subparser.set_defaults(func=self._run_or_exit)
        return subparser

    def _run_or_exit(self, args: argparse.Namespace) -> None:
        allennlp_log = logging.getLogger("allennlp")
        level = allennlp_log.level
        allennlp_log.setLevel(logging.WARNING)  # It would list every parameter of a model.
        try:
            self.run(args)
        except (InputError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(1)
        except (KeyboardInterrupt, SigTermReceived) as stop:
            print("interrupted", file=sys.stderr)
            sys.exit(128 + (signal.SIGINT if isinstance(stop, KeyboardInterrupt) else signal.SIGTERM))
        finally:
            allennlp_log.setLevel(level)
