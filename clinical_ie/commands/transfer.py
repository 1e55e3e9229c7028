"""What `extract` and `convert` share: their arguments, and the way from input files to an output."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tqdm import tqdm

from clinical_ie.corpora.paths import resolve
from clinical_ie.documents.record import InputError, Record, describe
from clinical_ie.formats.base import InputFormat, OutputFormat, ReadOptions
from clinical_ie.formats.brat_mapping import PRESETS
from clinical_ie.formats.inputs import STANDARD_STREAM, Inputs
from clinical_ie.formats.jsonl import format_line
from clinical_ie.formats.outputs import atomic_output, output_format, refuse_as_output
from clinical_ie.formats.table_rows import ROLES


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", help="of text files that are not UTF-8, UTF-16 or UTF-32, such as cp1252")
    parser.add_argument("--mapping", help=f"of brat's label names: {', '.join(PRESETS)}, or a JSON file")


def add_transfer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("-o", "--output", default=STANDARD_STREAM, help="a file, or - for JSONL on standard output")
    for flag, kind in ("--input-format", InputFormat), ("--output-format", OutputFormat):
        parser.add_argument(flag, choices=sorted(kind.list_available()), help="overrides the file extension")
    parser.add_argument("--terminology", action="append", metavar="FILE", help="gives drugs a code; may be repeated")
    add_reading_arguments(parser)
    columns = parser.add_argument_group("columns of CSV and Parquet input")
    for role in ROLES:
        columns.add_argument(f"--{role.replace('_', '-')}-column", metavar="NAME")


class Transfer:
    """Checks the paths when it is made, before any slow work. `others` are further files that the run reads."""

    def __init__(self, args: argparse.Namespace, others: Iterable[Path] = ()) -> None:
        columns = {role: name for role in ROLES if (name := getattr(args, f"{role}_column"))}
        options = ReadOptions(args.input_format, args.encoding, args.mapping, columns)
        self._inputs = Inputs(map(resolve, args.inputs), options)
        self.terminologies = [resolve(path) for path in args.terminology or ()]
        self.output = None if args.output == STANDARD_STREAM else Path(args.output)
        if self.output is None and args.output_format not in (None, "jsonl"):
            raise InputError("only JSONL goes to standard output; name a file with -o")
        self._format = output_format(Path(args.output), args.output_format if self.output else "jsonl")
        mappings = [Path(args.mapping)] if args.mapping and args.mapping not in PRESETS else []
        if self.output:
            refuse_as_output(self.output, [*self._inputs.files, *self.terminologies, *mappings, *others])
        self.written = self.failed = 0

    def report(self, error: InputError) -> None:
        self.failed += 1
        tqdm.write(f"error: {error}", file=sys.stderr)

    def records(self, ignore_labels: bool = False) -> Iterator[tuple[str, Record]]:
        """The valid records that the output can hold. The others are reported."""
        for origin, record in self._inputs.records(self.report, ignore_labels):
            try:
                self._format.check(record)
            except InputError as error:
                self.report(InputError(f"{origin}: {describe(record)}: {error}"))
            else:
                yield origin, record

    def write(self, records: Iterable[Record]) -> None:
        if self.output is None:
            sys.stdout.writelines(map(format_line, self._counted(records)))
            sys.stdout.flush()
            return
        with atomic_output(self.output, self._format.is_folder) as draft:
            self._format.write(self._counted(records), draft)
            if self.failed and not self.written:
                raise InputError(f"no record could be read, so {self.output} was not written")

    def finish(self) -> None:
        print(f"records written: {self.written}; errors: {self.failed}", file=sys.stderr)
        if self.failed:
            sys.exit(1)

    def _counted(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in tqdm(records, unit=" records", leave=False, disable=None):
            self.written += 1
            yield record
