"""
Words per CPU second through each interface, start-up left out, and the peak memory of `extract`.

Usage: python benchmarks/extraction_speed.py VISITS.jsonl [--model ARCHIVE] [--peer PYTHON TRAIN.jsonl] [--many N]
    [--memory N]
PYTHON is that of medspacy_peer.py's environment. Run it with OMP_NUM_THREADS=1.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import redirect_stderr
from itertools import cycle, islice
from pathlib import Path
from unittest import mock

import spacy
from allennlp import commands
from allennlp.commands import predict
from allennlp.predictors import Predictor

import clinical_ie
from clinical_ie.commands import extract
from clinical_ie.corpora.paths import read_records
from clinical_ie.documents.record import turns_of, without_labels
from clinical_ie.extraction.archives import load_checked, ready_model

PRINT_PEAK = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def count_words(records):
    return sum(len(turn["text"].split()) for record in records for turn in turns_of(record))


def as_text(record):
    return record.get("text") or "\n".join(f"{turn['speaker']}: {turn['text']}" for turn in record["turns"])


def write(path, records):
    with open(path, "w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return str(path)


def command(*arguments):
    with mock.patch.object(sys, "argv", ["clinical-ie", *arguments]), redirect_stderr(io.StringIO()):
        _, args = commands.parse_args()
    return lambda: args.func(args)


def interfaces(model, scratch):
    """Each maps records to a job to time. The commands get a model that is loaded already."""
    extractor, predictor = clinical_ie.load(model), Predictor.from_archive(load_checked(model))
    mock.patch.object(extract, "load", lambda *args, **kwargs: extractor).start()
    mock.patch.object(predict, "_get_predictor", lambda args: predictor).start()
    mock.patch.object(commands, "import_plugins", lambda: None).start()
    nlp = spacy.blank("en")
    nlp.add_pipe("clinical_ie", config={"models": [str(model)]})
    source, output = scratch / "in.jsonl", str(scratch / "out.jsonl")
    predict_flags = ["--silent", "--batch-size", "64", "--output-file", output]
    return {
        "extract": lambda records: command("extract", write(source, records), "--model", str(model), "-o", output),
        "allennlp predict": lambda records: command("predict", str(model), write(source, records), *predict_flags),
        "Python": lambda records: lambda: deque(extractor.pipe(records), maxlen=0),
        "spaCy": lambda records: lambda: deque(nlp.pipe(map(as_text, records)), maxlen=0),
    }


def cpu_seconds(job, repeats):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        with redirect_stderr(io.StringIO()):
            job()
        times.append(time.process_time() - started)
    return min(times)


def peak_megabytes(model, records, scratch):
    """Of `extract`. A process inherits its parent's peak, so a small one starts it."""
    arguments = ["extract", write(scratch / "many.jsonl", records), "--model", model, "-o", scratch / "out.jsonl"]
    job = [sys.executable, "-m", "clinical_ie", *arguments]
    return int(subprocess.check_output([sys.executable, "-c", PRINT_PEAK, *job])) / 1024


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("visits")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "TRAIN"))
    parser.add_argument("--many", type=int, help="repeats the visits up to this number")
    parser.add_argument("--memory", type=int, help="compares the peak on this many visits and on a tenth of them")
    args = parser.parse_args()
    model = args.model or ready_model()
    visits = [without_labels(record) for _, record in read_records(args.visits)]
    sentence = [{"id": "s", "text": "Start metformin 500 mg twice a day."}]
    visit = [min(visits, key=lambda record: abs(count_words([record]) - 1500))]
    many = list(islice(cycle(visits), args.many or len(visits)))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        jobs = interfaces(model, scratch)
        for name, job in jobs.items():
            short, one = (1000 * cpu_seconds(job(records), 3) for records in (sentence, visit))
            speed = count_words(many) / cpu_seconds(job(many), 1)
            print(f"| {name} | {short:.0f} ms | {one:.0f} ms | {speed:,.0f} |", flush=True)
        if args.peer:
            ours = count_words(visits) / cpu_seconds(jobs["extract"](visits), 1)
            files = [args.peer[1], write(scratch / "in.jsonl", visits), scratch / "peer.jsonl"]
            peer = float(subprocess.check_output([args.peer[0], Path(__file__).with_name("medspacy_peer.py"), *files]))
            print(f"words per CPU second: extract {ours:,.0f}, medspaCy {peer:,.0f}, ratio {ours / peer:.1f}")
        for count in (args.memory // 10, args.memory) if args.memory else ():
            print(f"{count:,} visits: peak {peak_megabytes(model, islice(cycle(visits), count), scratch):,.0f} MB")


if __name__ == "__main__":
    main()
