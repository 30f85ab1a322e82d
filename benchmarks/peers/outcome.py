"""The runs of one row of the benchmark, and their medians."""

import statistics
from dataclasses import astuple, dataclass

from peers.contenders import HedgerowOnOneThread, Measurement


@dataclass(frozen=True)
class Outcome:
    work: str
    peer_name: str
    our_runs: list[Measurement]
    peer_runs: list[Measurement]

    @property
    def is_against_one_thread(self) -> bool:
        return self.peer_name == HedgerowOnOneThread.name

    @property
    def ours(self) -> Measurement:
        return _medians(self.our_runs)

    @property
    def peer(self) -> Measurement:
        return _medians(self.peer_runs)

    @property
    def ratio(self) -> float:
        return self.ours.rate / self.peer.rate


def _medians(runs: list[Measurement]) -> Measurement:
    rates, *optional = zip(*map(astuple, runs), strict=True)
    return Measurement(
        statistics.median(rates),
        *(None if None in values else statistics.median(values) for values in optional),
    )
