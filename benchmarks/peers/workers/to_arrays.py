"""Encodes Criteo logs as arrays: TRAIN.tsv TEST.tsv TRAIN.npz TEST.npz.

Each distinct (field, cell) of the training log, the empty cell too, gets a row of one table.
Row 0 stands for those that only the test log has.
"""

import itertools
import sys
from array import array
from collections import defaultdict
from pathlib import Path

import numpy as np

from peers.workers.criteo import COUNT_FIELDS, ID_FIELDS, read_examples


def convert(source: Path, target: Path, vocabularies: list[defaultdict[str, int]]) -> None:
    labels, counts, ids = array("f"), array("f"), array("q")
    for label, row_counts, cells in read_examples(source):
        labels.append(label)
        counts.extend(row_counts)
        ids.extend([rows[cell] for rows, cell in zip(vocabularies, cells, strict=True)])
    np.savez(
        target,
        labels=np.asarray(labels),
        counts=np.asarray(counts).reshape(-1, COUNT_FIELDS),
        ids=np.asarray(ids).reshape(-1, ID_FIELDS),
    )


def main() -> None:
    train_source, test_source, train_target, test_target = map(Path, sys.argv[1:])
    next_row = itertools.count(1).__next__
    vocabularies: list[defaultdict[str, int]] = [defaultdict(next_row) for _ in range(ID_FIELDS)]
    convert(train_source, train_target, vocabularies)
    for vocabulary in vocabularies:
        vocabulary.default_factory = lambda: 0
    convert(test_source, test_target, vocabularies)


if __name__ == "__main__":
    main()
