"""The AUC of what `predict` printed for a log given several times: LOG.tsv COPIES PREDICTIONS."""

import json
import sys

import numpy as np

from peers.workers.auc import auc


def main() -> None:
    log, copies, predictions = sys.argv[1:]
    labels = np.tile(np.loadtxt(log, usecols=0, ndmin=1), int(copies))
    scores = np.loadtxt(predictions, ndmin=1)
    if scores.shape != labels.shape:
        sys.exit(f"{predictions} has {len(scores)} lines for {len(labels)} examples")
    print(json.dumps({"auc": auc(labels, scores)}))


if __name__ == "__main__":
    main()
