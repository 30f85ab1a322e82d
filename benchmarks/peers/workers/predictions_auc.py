"""The AUC of the first score that `predict` gave copies of a log: LOG COPIES PREDICTIONS."""

import json
import sys
from pathlib import Path

import numpy as np

from peers.workers.auc import auc, read_labels


def main() -> None:
    log, copies, predictions = sys.argv[1:]
    labels = np.tile(read_labels(Path(log)), int(copies))
    scores = np.loadtxt(predictions, usecols=0, ndmin=1)
    if scores.shape != labels.shape:
        sys.exit(f"{predictions} has {len(scores)} lines for {len(labels)} examples")
    print(json.dumps({"auc": auc(labels, scores)}))


if __name__ == "__main__":
    main()
