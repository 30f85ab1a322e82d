"""The area under the ROC curve."""

import numpy as np


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Exact, with ties counted as halves. A label above zero is a click."""
    clicks, others = scores[labels > 0], np.sort(scores[labels <= 0])
    below = np.searchsorted(others, clicks, side="left").sum()
    below_or_tied = np.searchsorted(others, clicks, side="right").sum()
    return float((below + below_or_tied) / (2 * len(clicks) * len(others)))
