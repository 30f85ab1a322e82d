"""Writes the ids of every step of a lookup as raw little-endian int64: DISTRIBUTION ROWS FILE."""

import sys

import numpy as np

from peers.lookup_settings import BAGS, IDS_PER_BAG, STEPS, ZIPF_EXPONENT


def draw(distribution: str, rows: int, count: int) -> np.ndarray:
    random = np.random.default_rng(1)
    if distribution == "uniform":
        return random.integers(rows, size=count)
    shares = np.arange(1, rows + 1) ** -ZIPF_EXPONENT
    # Shuffled, so that the popular rows are not neighbours.
    return random.choice(random.permutation(rows), size=count, p=shares / shares.sum())


if __name__ == "__main__":
    distribution, rows, target = sys.argv[1:]
    draw(distribution, int(rows), STEPS * BAGS * IDS_PER_BAG).astype("<i8").tofile(target)
