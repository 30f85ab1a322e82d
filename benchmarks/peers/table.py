"""Our table beside a robin-hood map. One program times both. Rates are keys a second."""

from peers.contenders import Measurement
from peers.outcome import Outcome
from peers.process import run
from peers.workload import Workload


def compare_tables(workload: Workload, repeats: int) -> list[Outcome]:
    flags = (f"--keys={workload.keys}", f"--threads={workload.threads}")
    runs = [
        run(workload.build / "map_benchmark", *flags, huge_pages=True).result()
        for _ in range(repeats)
    ]
    return [
        Outcome(
            f"table {operation}",
            "a robin-hood map",
            [Measurement(rates[operation]["ours"]) for rates in runs],
            [Measurement(rates[operation]["peer"]) for rates in runs],
        )
        for operation in ("find", "insert")
    ]
