"""Runs `clinical-ie` in this process."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from allennlp import commands

import clinical_ie  # noqa: F401


class Result(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments, stdin=b""):
    out, err, status = io.StringIO(), io.StringIO(), 0
    patches = {"argv": ["clinical-ie", *map(str, arguments)], "stdin": io.TextIOWrapper(io.BytesIO(stdin))}
    with mock.patch.multiple(sys, **patches), redirect_stdout(out), redirect_stderr(err):
        try:
            commands.main(prog="clinical-ie")
        except SystemExit as exit:
            status = exit.code
    return Result(status, out.getvalue(), err.getvalue())
