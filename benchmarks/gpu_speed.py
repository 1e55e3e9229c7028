"""
Training and extraction on one thread of the CPU, on a GPU, and on a GPU with mixed precision. Times are wall time.

Usage: OMP_NUM_THREADS=1 python benchmarks/gpu_speed.py CONFIG CORPUS [--epochs N]
CORPUS is a path without `.train.jsonl` and `.dev.jsonl`, such as corpus:visits/notes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from extraction_speed import count_words

import clinical_ie
from clinical_ie.corpora.paths import read_records
from clinical_ie.documents.record import without_labels
from clinical_ie.modules.calibrator import judged_mentions

SETTINGS = {"CPU": (-1, False), "GPU": (0, False), "GPU, mixed precision": (0, True)}


def train(config, corpus, epochs, device, amp, folder):
    overrides = {
        "train_data_path": f"{corpus}.train.jsonl",
        "validation_data_path": f"{corpus}.dev.jsonl",
        "trainer.num_epochs": epochs,
        "trainer.cuda_device": device,
        "trainer.use_amp": amp,
    }
    arguments = ["train", config, "-s", folder, "--force", "--overrides", json.dumps(overrides)]
    subprocess.run([sys.executable, "-m", "clinical_ie", *arguments], check=True, capture_output=True)
    metrics = json.loads((folder / "metrics.json").read_text())
    return pd.Timedelta(metrics["training_duration"]).total_seconds(), metrics["best_validation_mean_f1"]


def extract(model, device, records):
    """Words a second on the second pass, and each record's mentions with their classes and links."""
    extractor = clinical_ie.load(model, device=device)
    list(extractor.pipe(records))
    started = time.perf_counter()
    results = list(extractor.pipe(records))
    speed = count_words(records) / (time.perf_counter() - started)
    return speed, [{claim for _, claim, _ in judged_mentions(result)} for result in results]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("config")
    parser.add_argument("corpus")
    parser.add_argument("--epochs", type=int, default=5)
    args = parser.parse_args()
    records = [without_labels(record) for _, record in read_records(f"{args.corpus}.train.jsonl")]
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        for name, (device, amp) in SETTINGS.items():
            seconds, f1 = train(args.config, args.corpus, args.epochs, device, amp, run)
            print(f"{name}: trained in {seconds:.0f} s, mean F1 on dev {f1:.3f}", flush=True)
        (cpu, on_cpu), (gpu, on_gpu) = (extract(run, device, records) for device in ("cpu", "cuda"))
    differing = sum(ours != theirs for ours, theirs in zip(on_cpu, on_gpu))
    print(f"words a second: CPU {cpu:,.0f}, GPU {gpu:,.0f}; {differing} of {len(records)} records differ")


if __name__ == "__main__":
    main()
