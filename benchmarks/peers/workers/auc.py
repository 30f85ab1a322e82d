"""The area under the ROC curve."""

from pathlib import Path

import numpy as np


def read_labels(log: Path) -> np.ndarray:
    """The 0 or 1 with which each line but a header starts."""
    with log.open() as lines:
        return np.array([int(line[0]) for line in lines if line[0] in "01"])


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Exact, with ties counted as halves. A label above zero is a click."""
    clicks, others = scores[labels > 0], np.sort(scores[labels <= 0])
    below = np.searchsorted(others, clicks, side="left").sum()
    below_or_tied = np.searchsorted(others, clicks, side="right").sum()
    return float((below + below_or_tied) / (2 * len(clicks) * len(others)))
