"""What jobs give back, while they run and at their end."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt


@dataclass(frozen=True)
class Evaluation:
    """Metrics by name, such as `evaluation["auc"]`. With several labels, they are the means.

    `unseen` has, by column, the share of values that the model does not know, if there are any.
    """

    examples: int
    metrics: Mapping[str, float]
    by_label: Mapping[str, Mapping[str, float]] = field(repr=False)
    unseen: Mapping[str, float] = field(repr=False)

    def __getitem__(self, metric: str) -> float:
        """Raises KeyError for one that is undefined, such as the AUC where all labels are equal."""
        return self.metrics[metric]


@dataclass(frozen=True)
class Progress:
    """How far a run of training has come. Epochs count from 1.

    `fraction` is of the whole run, if the size of the data is known. `loss` and `progressive` cover
    the epoch so far. `evaluation` comes at the end of an epoch, if there is data to evaluate on.
    """

    epoch: int
    epochs: int
    step: int
    examples: int
    seconds: float
    fraction: float | None
    loss: float | None
    progressive: Evaluation | None
    ends_epoch: bool
    evaluation: Evaluation | None
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class TrainResult:
    """`keys` counts the rows of all tables, and `loss` is the mean over the epoch that was kept.

    `epochs` is the last that ran, and `best_epoch` the one that `patience` chose. `evaluation` is
    on `eval` or the held-out examples, and `progressive` on each batch before it was trained on.
    """

    examples: int
    seconds: float
    keys: int
    loss: float | None
    seed: int
    epochs: int
    best_epoch: int | None
    progressive: Evaluation | None
    evaluation: Evaluation | None


class Rows(NamedTuple):
    """Some keys of a table, and a row of weights for each."""

    keys: npt.NDArray[np.uint64]
    weights: npt.NDArray[np.float32]


class Report(dict[str, Any]):
    """What a command prints with --json. As a string, it is what the command prints without."""

    def __init__(self, text: str, json_text: str) -> None:
        super().__init__(json.loads(json_text))
        self._text = text

    def __str__(self) -> str:
        return self._text.rstrip("\n")
