"""Checks that FM's memory follows the keys and not the length of the log."""

from dataclasses import dataclass

from peers.contenders import HedgerowTraining
from peers.workload import Workload

COPIES = 3
LIMIT_MEGABYTES = 400
LIMIT_ROWS = 1_000_000  # A longer log has more keys, so the limit does not apply to it.
GROWTH_LIMIT = 1.1


@dataclass(frozen=True)
class MemoryOutcome:
    once_megabytes: float
    repeated_megabytes: float
    limit_megabytes: float | None

    @property
    def growth(self) -> float:
        return self.repeated_megabytes / self.once_megabytes

    @property
    def misses(self) -> list[str]:
        misses = []
        if self.limit_megabytes is not None and self.once_megabytes >= self.limit_megabytes:
            misses.append("peak")
        if self.growth > GROWTH_LIMIT:
            misses.append("growth")
        return misses


def measure_memory(workload: Workload) -> MemoryOutcome:
    fm = HedgerowTraining("fm")
    return MemoryOutcome(
        once_megabytes=fm.train(workload).peak_megabytes,
        repeated_megabytes=fm.train(workload, copies=COPIES).peak_megabytes,
        limit_megabytes=LIMIT_MEGABYTES if workload.rows <= LIMIT_ROWS else None,
    )
