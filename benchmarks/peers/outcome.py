"""The runs of one row of the benchmark, and how they are judged."""

import statistics
from dataclasses import astuple, dataclass

from peers.contenders import Measurement

AUC_TOLERANCE = 0.002
# One epoch is a check that both sides learn, and they draw different random numbers.
ACCURACY_TOLERANCE = 0.01


@dataclass(frozen=True)
class Outcome:
    work: str
    peer_name: str
    target_ratio: float | None  # None: the speed is only reported.
    our_runs: list[Measurement]
    peer_runs: list[Measurement]
    limit: float | None = None  # Only where the peer is Hedgerow on one thread.

    @property
    def ours(self) -> Measurement:
        return _medians(self.our_runs)

    @property
    def peer(self) -> Measurement:
        return _medians(self.peer_runs)

    @property
    def ratio(self) -> float:
        return self.ours.rate / self.peer.rate

    @property
    def misses(self) -> list[str]:
        misses = []
        if self.target_ratio is not None and self.ratio < self.target_ratio:
            misses.append("speed")
        if self.peer.auc is not None and not (self.ours.auc or 0) >= self.peer.auc - AUC_TOLERANCE:
            misses.append("AUC")
        if (self.ours.accuracy or 0) < (self.peer.accuracy or 0) - ACCURACY_TOLERANCE:
            misses.append("accuracy")
        return misses


def _medians(runs: list[Measurement]) -> Measurement:
    rates, *optional = zip(*map(astuple, runs), strict=True)
    return Measurement(
        statistics.median(rates),
        *(None if None in values else statistics.median(values) for values in optional),
    )
