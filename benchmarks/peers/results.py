"""Everything that a run measured, and its form in JSON. The report and the chart need no more."""

import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from peers.contenders import Measurement
from peers.memory import MemoryOutcome
from peers.outcome import Outcome
from peers.ranks import ShardingOutcome
from peers.reading import GrowthOutcome, ReadingOutcome
from peers.traffic import TrafficOutcome
from peers.workload import Workload


@dataclass(frozen=True)
class Conditions:
    machine: str
    threads: int
    rows: int
    test_rows: int
    batch_size: int
    keys: int

    @staticmethod
    def of(workload: Workload) -> "Conditions":
        sizes = (workload.rows, workload.test_rows, workload.batch_size, workload.keys)
        return Conditions(_machine(), workload.threads, *sizes)


@dataclass
class Results:
    conditions: Conditions
    speeds: list[Outcome] = field(default_factory=list)
    memory: list[MemoryOutcome] = field(default_factory=list)
    reading: list[ReadingOutcome] = field(default_factory=list)
    growth: list[GrowthOutcome] = field(default_factory=list)
    rank_speeds: list[Outcome] = field(default_factory=list)
    sharding: list[ShardingOutcome] = field(default_factory=list)
    traffic: list[TrafficOutcome] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        """Raises ValueError if save() did not write the file."""
        try:
            saved = json.loads(path.read_text())
            return Results(
                Conditions(**saved["conditions"]),
                [_outcome(fields) for fields in saved["speeds"]],
                [MemoryOutcome(**fields) for fields in saved["memory"]],
                [ReadingOutcome(**fields) for fields in saved["reading"]],
                [GrowthOutcome(**fields) for fields in saved["growth"]],
                [_outcome(fields) for fields in saved["rank_speeds"]],
                [ShardingOutcome(**fields) for fields in saved["sharding"]],
                [TrafficOutcome(**fields) for fields in saved["traffic"]],
            )
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a file of --json: {error}") from error


def _outcome(fields: dict[str, Any]) -> Outcome:
    runs: dict[str, Any] = {
        side: [Measurement(**run) for run in fields[side]] for side in ("our_runs", "peer_runs")
    }
    return Outcome(**(fields | runs))


def _machine() -> str:
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{match[1] if match else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
