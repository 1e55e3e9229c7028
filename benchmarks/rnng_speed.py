"""
The batched RNNG beside the one-sentence reference of the tests, on TOP trees, with 2 layers of 350 in every LSTM.

    OMP_NUM_THREADS=1 PYTHONPATH=. python benchmarks/rnng_speed.py

Rates are sentences per CPU second, and include indexing, the encoder and the optimizer. Both sides decode with the
weights that the batched training left, since the work of a beam search depends on them.
"""

import argparse
import copy
import json
import random
import time
from pathlib import Path

import torch
from allennlp.common import Params
from allennlp.common.params import evaluate_snippet
from allennlp.data import Batch, DatasetReader, Vocabulary
from allennlp.models import Model

from clinical_ie.dataset_readers.batching import batches_by_length
from clinical_ie.documents.trees import actions_of, parse_brackets
from clinical_ie.training.optimization import FusedAdamW
from tests.rnng.reference import Reference

CONFIG = Path(__file__).resolve().parent.parent / "training_config" / "rnng_top.jsonnet"
SIZES = """lstm_size: 350, lstm_layers: 2, parser_layers: 2, label_smoothing: 0,
    inputs+: { words+: { embedder+: { num_buckets: 8192 } } }"""
STACK_ALONE = "use_buffer: false, use_history: false"
LEARNING_RATE, WARMUP_STEPS = 0.005, 20
TRAINING_TOKENS, DECODING_TOKENS = 2000, 8000


def load(settings, *paths):
    """A new model with these jsonnet settings, and the shuffled instances of each path."""
    config = f"(import {json.dumps(str(CONFIG))}) + {{ {SIZES} }} + {{ {settings} }}"
    params = Params(json.loads(evaluate_snippet("benchmark", config)))
    reader = DatasetReader.from_params(params["dataset_reader"])
    datasets = [list(reader.read(path)) for path in paths]
    for instances in datasets:
        random.Random(0).shuffle(instances)
    torch.manual_seed(0)
    return Model.from_params(params["model"], vocab=Vocabulary.from_instances(datasets[0])), *datasets


def tensors(model, instances):
    batch = Batch(instances)
    batch.index_instances(model.vocab)
    return batch.as_tensor_dict()


def batches(instances, max_tokens):
    groups = batches_by_length([len(instance["tokens"]) for instance in instances], max_tokens)
    random.Random(0).shuffle(groups)
    return [[instances[index] for index in group] for group in groups]


def training_rate(model, groups, loss):
    optimizer = FusedAdamW(list(model.train().named_parameters()))
    start = time.process_time()
    for step, group in enumerate(groups):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / WARMUP_STEPS, 1 - step / len(groups))
        optimizer.zero_grad()
        loss(model, tensors(model, group)).backward()
        optimizer.step()
    return sum(map(len, groups)) / (time.process_time() - start)


def batched_loss(model, batch):
    return model(**batch)["loss"]


def reference(model, batch):
    return Reference(model.parser.network, model.text_encoder(batch["tokens"], batch["layout"]).states)


def reference_loss(model, batch):
    return reference(model, batch).loss(actions_of(batch["trees"][0][0]))


def batched_parses(model, batch):
    return [actions_of(parse_brackets(text)[1]) for text in model(**batch)["tree"]]


def reference_parses(model, batch):
    return [reference(model, batch).beam_search(model.parser.beam_size)[1]]


@torch.no_grad()
def decoding_rate(model, groups, parses):
    """Also returns each instance's actions, by its identity."""
    model.eval()
    start, found = time.process_time(), {}
    for group in groups:
        found.update(zip(map(id, group), parses(model, tensors(model, group))))
    return len(found) / (time.process_time() - start), found


def compare(name, ours, plain):
    print(f"{name}: batched {ours:.0f}, reference {plain:.1f}, ratio {ours / plain:.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", default="corpus:top/train_lotv.tsv")
    parser.add_argument("--eval", default="corpus:top/eval.tsv")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--reference-sentences", type=int, default=100)
    args = parser.parse_args()

    model, train, held_out = load("", args.train, args.eval)
    singles = slice(args.reference_sentences)
    plain = training_rate(copy.deepcopy(model), [[one] for one in train[singles]], reference_loss)
    compare("Training", training_rate(model, batches(train, TRAINING_TOKENS) * args.epochs, batched_loss), plain)

    ours, found = decoding_rate(model, batches(held_out, DECODING_TOKENS), batched_parses)
    plain, expected = decoding_rate(model, [[one] for one in held_out[singles]], reference_parses)
    compare("Beam-3 decoding", ours, plain)
    print(f"{sum(found[key] == expected[key] for key in expected)} of {len(expected)} trees are the reference's")
    print(f"Exact match of these weights: {model.get_metrics()['exact_match']:.3f}")

    model, train = load(STACK_ALONE, args.train)
    rate = training_rate(model, batches(train[:5000], TRAINING_TOKENS), batched_loss)
    print(f"Training with the stack LSTM alone: {rate:.0f}")


if __name__ == "__main__":
    main()
