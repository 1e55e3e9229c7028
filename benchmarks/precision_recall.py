"""
Draws precision against recall as the confidence threshold moves, and how well the confidences are calibrated.

Usage: python benchmarks/precision_recall.py GOLD.jsonl PREDICTED.jsonl PICTURE.png (needs matplotlib)
"""

import sys
from collections import Counter

import numpy as np
from matplotlib import pyplot

from clinical_ie.corpora.paths import read_records
from clinical_ie.metrics.comparison import paired
from clinical_ie.modules.calibrator import judged_mentions, outcomes


def main(gold, predicted, picture):
    pairs = paired(read_records(gold), read_records(predicted))
    support = Counter(group for record, _ in pairs for group, _, _ in judged_mentions(record))
    figure, (curve, reliability) = pyplot.subplots(1, 2, figsize=(9, 4), layout="constrained")
    for group, examples in sorted(outcomes(pairs).items()):
        name = f"{group[0]} {'properties' if group[1] else 'entities'}"
        confidences, right = np.array(sorted(examples, key=lambda example: -example[0])).T
        curve.plot(right.cumsum() / support[group], right.cumsum() / np.arange(1, len(right) + 1), label=name)
        bins = np.array_split(np.stack([confidences, right], axis=1), 6)
        stated, observed = np.array([part.mean(0) for part in bins]).T
        reliability.plot(stated, observed, marker="o")
        print(f"{name}: expected calibration error {np.abs(stated - observed).mean():.3f}")
    curve.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0.4, 1.01))
    curve.legend(loc="lower left")
    reliability.plot([0, 1], [0, 1], ":", color="grey")
    reliability.set(xlabel="confidence", ylabel="share that is right")
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main(*sys.argv[1:])
