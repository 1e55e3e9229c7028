"""The installed command in a process of its own, so that imports and everything that it prints are covered."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.safety.shipped import MARKER, marked_records, traces, traces_in_folder, write_config
from tests.training_runs import ROOT, read_jsonl, write_jsonl

# Exits at the first connection or name lookup, before it happens, so that no library can hide the attempt.
OFFLINE = """
import os, runpy, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        os._exit(99)

sys.addaudithook(refuse)
runpy.run_module("clinical_ie", run_name="__main__")
"""
# A real kill, between the two files of the second checkpoint.
KILL = """
import os, signal, torch

def save_or_die(state, path, save=torch.save):
    if "training_state_e2" in str(path):
        os.kill(os.getpid(), signal.SIGKILL)
    save(state, path)

torch.save = save_or_die
"""


def run_offline(folder, *arguments, prelude=""):
    (folder / "scratch").mkdir(exist_ok=True)
    # As in the default install. Where the real package is there, `allennlp train` imports it, and it starts downloads.
    (folder / "allennlp_models.py").touch()
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(folder / "scratch")}
    command = [sys.executable, "-c", prelude + OFFLINE, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=600)
    assert traces(done.stdout + done.stderr) == [] and traces_in_folder(folder / "scratch") == {}
    return done


@pytest.mark.slow
def test_a_killed_run_resumes_and_no_command_connects_or_prints_text(tmp_path):
    config = write_config("rsat.jsonnet", tmp_path / "sources")
    assert run_offline(tmp_path, "train", config, "-s", "run", prelude=KILL).returncode == -signal.SIGKILL
    done = run_offline(tmp_path, "train", config, "-s", "run", "--recover")
    assert done.returncode == 0, done.stderr.decode()

    data = write_jsonl(tmp_path / "in.jsonl", marked_records())
    data.write_text(data.read_text() + f'{{"text": "{MARKER}\n' + json.dumps({"turns": [MARKER]}) + "\n")
    done = run_offline(tmp_path, "extract", data, "--model", "run/model.tar.gz", "-o", "out.jsonl")
    assert done.returncode == 1 and done.stderr.count(b"error: ") == 2, done.stderr.decode()
    assert len(read_jsonl(tmp_path / "out.jsonl")) == len(marked_records())
