"""Trains and tests Vowpal Wabbit's logistic regression: TRAIN.vw TEST.vw [CACHE].

With CACHE, which to_vw_cache.py wrote, the training text is not read.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from vowpalwabbit import Workspace

from peers.workers.auc import auc

COMMON_FLAGS = ["--quiet", "--loss_function=logistic"]
TRAINING_FLAGS = [*COMMON_FLAGS, "-b", "24", "-l", "0.1"]


def main() -> None:
    train, test, *cache = map(Path, sys.argv[1:])
    source = ["-d", str(train), *(["--cache_file", str(cache[0])] if cache else [])]
    model, scores = train.with_suffix(".vw_model"), test.with_suffix(".vw_scores")

    # Given a data file, the constructor runs the command line's native driver to the file's end.
    start = time.perf_counter()
    learner = Workspace(arg_list=[*TRAINING_FLAGS, *source])
    seconds = time.perf_counter() - start
    if learner.get_weighted_examples() == 0:
        raise RuntimeError("Vowpal Wabbit read no example")
    learner.save(model)
    learner.finish()

    scoring_flags = ["-t", "-i", str(model), "-d", str(test), "-p", str(scores)]
    Workspace(arg_list=[*COMMON_FLAGS, *scoring_flags]).finish()
    labels = np.loadtxt(test, usecols=0)
    print(json.dumps({"seconds": seconds, "auc": auc(labels, np.loadtxt(scores))}))


if __name__ == "__main__":
    main()
