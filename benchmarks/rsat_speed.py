"""
R-SAT against the same model on AllenNLP's `lstm` encoder and CRF, and its cost at ten times the length.

Usage: python benchmarks/rsat_speed.py ARCHIVE, for an archive of one of the rsat configs.
"""

import ctypes
import gc
import multiprocessing
import statistics
import sys
import time
from itertools import cycle

import torch
from allennlp.data import Batch
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from clinical_ie.corpora.paths import read_records


def conversations(count, words):
    """Labelled conversations of at least `words` words, joined from the starter corpus."""
    source = cycle(record for _, record in read_records("starter:conversations.train"))
    for _ in range(count):
        turns, entities = [], []
        while sum(len(turn["text"].split()) for turn in turns) < words:
            record = next(source)
            for entity in record["entities"]:
                moved = [
                    {**mention, "turn": mention["turn"] + len(turns)} for mention in (entity, *entity["properties"])
                ]
                entities.append({**moved[0], "properties": moved[1:]})
            turns += record["turns"]
        yield {"turns": turns, "entities": entities}


def words_per_cpu_second(job, records, repeats):
    """The best of `repeats` runs."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        job()
        seconds.append(time.process_time() - started)
    return sum(len(turn["text"].split()) for record in records for turn in record["turns"]) / min(seconds)


def training_speed(archive, repeats):
    """Forward and backward on a batch of 4."""
    records = list(conversations(4, 1500))
    batch = Batch([archive.validation_dataset_reader.text_to_instance(record) for record in records])
    for instance in batch:
        archive.validation_dataset_reader.apply_token_indexers(instance)
    batch.index_instances(archive.model.vocab)
    tensors, model = batch.as_tensor_dict(), archive.model.train()
    return words_per_cpu_second(lambda: model(**tensors)["loss"].backward(), records, repeats)


def prediction_speed(archive, count, words=1500):
    """From records to records."""
    records, predictor = list(conversations(count, words)), Predictor.from_archive(archive)
    return words_per_cpu_second(lambda: predictor.predict_batch_json(records), records, 3)


def memory_a_word(path, words, results):
    """The growth of peak memory. It needs a process of its own."""
    torch.set_num_threads(1)
    archive = load_archive(path)
    prediction_speed(archive, 1, 100)
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Memory freed after loading would hide part of the growth.
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")  # Resets the peak.
    before = _peak_kilobytes()
    prediction_speed(archive, 1, words)
    results.put((_peak_kilobytes() - before) / words)


def _peak_kilobytes():
    with open("/proc/self/status") as file:
        return next(int(line.split()[1]) for line in file if line.startswith("VmHWM"))


def main(path):
    torch.set_num_threads(1)
    whole = {"model.text_encoder.training_window": None}
    ours, default = load_archive(path, overrides=whole), load_archive(path)
    stock_parts = {f"model.layers.{name}.crf": "allennlp" for name in ours.model.entity_types}
    stock = load_archive(path, overrides=whole | stock_parts | {"model.text_encoder.encoder.type": "lstm"})
    rows = {
        "prediction, 16 conversations": [prediction_speed(archive, 16) for archive in (ours, stock)],
        "prediction, 1 conversation": [prediction_speed(archive, 1) for archive in (ours, stock)],
        "training, whole rows in fp32": [training_speed(ours, 3), baseline := training_speed(stock, 1)],
        "training, with `training_window`": [training_speed(default, 3), baseline],
    }
    for name, (own, other) in rows.items():
        print(f"{name}: {own:,.0f} against {other:,.0f} words per CPU second, {own / other:.1f} times")

    # Short and long take turns, so that a change in the machine's load meets both.
    ratios = [prediction_speed(ours, 1, 1500) / prediction_speed(ours, 1, 15000) for _ in range(3)]
    print(f"ten times the words: {10 * statistics.median(ratios):.1f} times the time")
    context = multiprocessing.get_context("spawn")
    results, memory = context.Queue(), []
    for words in (1500, 15000):
        context.Process(target=memory_a_word, args=(path, words, results)).start()
        memory.append(results.get())
    print(f"ten times the words: {10 * memory[1] / memory[0]:.1f} times the memory")


if __name__ == "__main__":
    main(sys.argv[1])
