"""The two sides of a pooled lookup with its backward pass and Adagrad. Rates are ids a second."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from peers.contenders import Measurement
from peers.lookup_settings import BAGS, IDS_PER_BAG
from peers.process import Finished, run, run_worker
from peers.workload import Workload


@dataclass(frozen=True)
class Lookup:
    width: int
    distribution: str

    def flags(self, workload: Workload) -> list[str]:
        return [
            f"--width={self.width}",
            f"--rows={workload.keys}",
            f"--keys={_ids_file(workload, self.distribution)}",
            f"--bags={BAGS}",
            f"--ids_per_bag={IDS_PER_BAG}",
            f"--threads={workload.threads}",
        ]


class HedgerowLookup(Lookup):
    name = "Hedgerow"

    def measure(self, workload: Workload) -> Measurement:
        return _measurement(run(workload.build / "lookup_benchmark", *self.flags(workload)))


class FbgemmLookup(Lookup):
    @property
    def name(self) -> str:
        return f"FBGEMM {version('fbgemm-gpu-cpu')}"

    def measure(self, workload: Workload) -> Measurement:
        return _measurement(run_worker("pytorch.fbgemm_lookup", *self.flags(workload)))


@cache
def _ids_file(workload: Workload, distribution: str) -> Path:
    path = workload.folder / f"{distribution}.ids"
    run_worker("to_lookup_ids", distribution, workload.keys, path)
    return path


def _measurement(finished: Finished) -> Measurement:
    rate = BAGS * IDS_PER_BAG / finished.result()["seconds_per_step"]
    return Measurement(rate, peak_megabytes=finished.peak_megabytes)
