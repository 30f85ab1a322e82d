"""The rows of the benchmark, their targets, and how a row is measured and judged."""

import statistics
import sys
from dataclasses import astuple, dataclass

from peers.contenders import (
    Contender,
    HedgerowTraining,
    Measurement,
    PyTorchTraining,
    VowpalWabbitTraining,
)
from peers.lenet import HedgerowLeNet, PyTorchLeNet
from peers.workload import Workload

AUC_TOLERANCE = 0.002
# One epoch is a check that both sides learn, and they draw different random numbers.
ACCURACY_TOLERANCE = 0.01


@dataclass(frozen=True)
class Comparison:
    model: str  # The name by which --models selects it; rows may share one.
    work: str
    ours: Contender
    peer: Contender
    target_ratio: float | None  # None: the speed is only reported.


COMPARISONS = (
    Comparison("lr", "LR training", HedgerowTraining("lr"), VowpalWabbitTraining(), 3),
    Comparison("lr", "LR training", HedgerowTraining("lr"), PyTorchTraining("lr"), None),
    Comparison("fm", "FM training", HedgerowTraining("fm"), PyTorchTraining("fm"), 4),
    Comparison(
        "deepfm", "DeepFM training", HedgerowTraining("deepfm"), PyTorchTraining("deepfm"), 1.3
    ),
)
# Apart from the others, as it has data of its own.
LENET = Comparison("lenet_5", "LeNet-5 training", HedgerowLeNet(), PyTorchLeNet(), 1)


@dataclass(frozen=True)
class Outcome:
    comparison: Comparison
    ours: Measurement
    peer: Measurement

    @property
    def ratio(self) -> float:
        return self.ours.rate / self.peer.rate

    @property
    def misses(self) -> list[str]:
        misses = []
        target = self.comparison.target_ratio
        if target is not None and self.ratio < target:
            misses.append("speed")
        if self.peer.auc is not None and (self.ours.auc or 0) < self.peer.auc - AUC_TOLERANCE:
            misses.append("AUC")
        if (self.ours.accuracy or 0) < (self.peer.accuracy or 0) - ACCURACY_TOLERANCE:
            misses.append("accuracy")
        return misses


def compare(comparison: Comparison, workload: Workload, repeats: int) -> Outcome:
    """Alternates the two sides, so that a change in the machine's load falls on both."""
    ours: list[Measurement] = []
    peer: list[Measurement] = []
    for _ in range(repeats):
        for contender, runs in ((comparison.ours, ours), (comparison.peer, peer)):
            runs.append(contender.measure(workload))
            print(f"{comparison.work}: {contender.name}: {runs[-1].rate:,.0f}/s", file=sys.stderr)
    return Outcome(comparison, _medians(ours), _medians(peer))


def _medians(runs: list[Measurement]) -> Measurement:
    rates, *optional = zip(*map(astuple, runs), strict=True)
    return Measurement(
        statistics.median(rates),
        *(None if None in values else statistics.median(values) for values in optional),
    )
