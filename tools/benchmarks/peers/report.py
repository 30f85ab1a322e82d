"""Writes the results as Markdown."""

import os
import platform
import re
from pathlib import Path

from peers.comparisons import AUC_TOLERANCE, Outcome
from peers.memory import COPIES, GROWTH_LIMIT, MemoryOutcome
from peers.workload import Workload


def conditions(workload: Workload, repeats: int) -> str:
    return (
        f"{_cpu_name()}, {len(os.sched_getaffinity(0))} cores. {workload.rows:,} training and "
        f"{workload.test_rows:,} test rows, batch {workload.batch_size}, {workload.threads} "
        f"threads, median of {repeats}.\nRates are examples a second; ours cover the whole "
        f"process, from text. Our AUC may be at most {AUC_TOLERANCE} below the peer's."
    )


def speed_table(outcomes: list[Outcome]) -> str:
    return _table(
        [
            {
                "work": outcome.comparison.work,
                "peer": outcome.comparison.peer.name,
                "our rate": _cell("{:,.0f}", outcome.ours.rate),
                "with saving": _cell("{:,.0f}", outcome.ours.rate_with_saving),
                "peer's rate": _cell("{:,.0f}", outcome.peer.rate),
                "ratio": _cell("{:.2f}x", outcome.ratio),
                "target": _cell("{:g}x", outcome.comparison.target_ratio),
                "our AUC": _cell("{:.4f}", outcome.ours.auc),
                "peer's AUC": _cell("{:.4f}", outcome.peer.auc),
                "our peak MB": _cell("{:.0f}", outcome.ours.peak_megabytes),
                "verdict": _verdict(outcome.misses),
            }
            for outcome in outcomes
        ]
    )


def memory_table(outcome: MemoryOutcome) -> str:
    return _table(
        [
            {
                "work": "FM training",
                "peak MB": _cell("{:.0f}", outcome.once_megabytes),
                "limit": _cell("{:g}", outcome.limit_megabytes),
                f"peak MB, log given {COPIES} times": _cell("{:.0f}", outcome.repeated_megabytes),
                "growth": _cell("{:.2f}x", outcome.growth),
                "growth limit": _cell("{:g}x", GROWTH_LIMIT),
                "verdict": _verdict(outcome.misses),
            }
        ]
    )


def _table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(template: str, value: float | None) -> str:
    return "-" if value is None else template.format(value)


def _verdict(misses: list[str]) -> str:
    return f"MISSED: {', '.join(misses)}" if misses else "met"


def _cpu_name() -> str:
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()
