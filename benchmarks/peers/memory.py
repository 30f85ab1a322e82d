"""FM's peak memory on a log, and on several copies of it, which add rows but no keys."""

from dataclasses import dataclass

from peers.contenders import HedgerowTraining
from peers.workload import Workload

COPIES = 3


@dataclass(frozen=True)
class MemoryOutcome:
    once_megabytes: float
    repeated_megabytes: float

    @property
    def growth(self) -> float:
        return self.repeated_megabytes / self.once_megabytes


def measure_memory(workload: Workload) -> MemoryOutcome:
    fm = HedgerowTraining("fm")
    return MemoryOutcome(
        once_megabytes=fm.train(workload).peak_megabytes,
        repeated_megabytes=fm.train(workload, copies=COPIES).peak_megabytes,
    )
