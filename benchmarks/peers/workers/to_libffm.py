"""Writes the ids of to_arrays.py in libffm's format: TRAIN.npz TEST.npz TRAIN.ffm TEST.ffm.

Its indices have no gaps, so that a peer's arrays are no larger than they must be.
"""

import sys
from pathlib import Path

import numpy as np


def convert(source: Path, target: Path) -> None:
    with np.load(source) as arrays, target.open("w") as out:
        for label, ids in zip(arrays["labels"], arrays["ids"], strict=True):
            features = (f"{field}:{index}:1" for field, index in enumerate(ids.tolist()) if index)
            out.write(f"{label:.0f} {' '.join(features)}\n")


if __name__ == "__main__":
    train_source, test_source, train_target, test_target = map(Path, sys.argv[1:])
    convert(train_source, train_target)
    convert(test_source, test_target)
