"""Rewrites Criteo logs in Vowpal Wabbit's format: TRAIN.tsv TEST.tsv TRAIN.vw TEST.vw.

Parsing bounds its speed, so lines are short: one namespace, a letter for each field, no zeros.
"""

import sys
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

from peers.workers.criteo import read_examples


def convert(source: Path, target: Path) -> None:
    with target.open("w") as out:
        for label, counts, ids in read_examples(source):
            named_counts = zip(ascii_uppercase, counts, strict=False)
            named_ids = zip(ascii_lowercase, ids, strict=True)
            features = [f"{field}:{count:.3g}" for field, count in named_counts if count]
            features += [field + cell for field, cell in named_ids if cell]
            out.write(f"{1 if label else -1} | {' '.join(features)}\n")


if __name__ == "__main__":
    train_source, test_source, train_target, test_target = map(Path, sys.argv[1:])
    convert(train_source, train_target)
    convert(test_source, test_target)
