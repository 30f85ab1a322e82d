"""Trains and tests xLearn's FM or FFM for one epoch: MODEL TRAIN.ffm TEST.ffm THREADS."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import xlearn

from peers.workers.auc import auc, read_labels

# The widths of our own models.
WIDTHS = {"fm": 16, "ffm": 4}


def main() -> None:
    name, train, test, threads = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
    os.environ.setdefault("USER", "benchmark")  # It aborts without one.
    saved, scores = train.with_suffix(".xlearn"), test.with_suffix(".xlearn")
    # It would read this copy, which the run before has left, in place of the text.
    Path(f"{train}.bin").unlink(missing_ok=True)

    model = getattr(xlearn, f"create_{name}")()
    model.setTrain(str(train))
    model.setQuiet()
    settings = {"task": "binary", "epoch": 1, "k": WIDTHS[name], "nthread": threads}
    start = time.perf_counter()
    model.fit(settings | {"log": str(train.with_suffix(".log"))}, str(saved))
    seconds = time.perf_counter() - start

    model.setTest(str(test))
    model.predict(str(saved), str(scores))
    saved.unlink()
    print(json.dumps({"seconds": seconds, "auc": auc(read_labels(test), np.loadtxt(scores))}))


if __name__ == "__main__":
    main()
