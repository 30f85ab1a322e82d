"""Writes the results as Markdown."""

import os
import platform
import re
from pathlib import Path

from peers import lenet_settings, reading
from peers.comparisons import ACCURACY_TOLERANCE, AUC_TOLERANCE, Outcome
from peers.memory import COPIES, GROWTH_LIMIT, MemoryOutcome
from peers.workload import Workload


def conditions(workload: Workload, repeats: int) -> str:
    return (
        f"{_machine()}. {workload.rows:,} training and "
        f"{workload.test_rows:,} test rows, batch {workload.batch_size}, {workload.threads} "
        f"threads, median of {repeats}.\nRates are examples a second; ours cover the whole "
        f"process, from text. Our AUC may be at most {AUC_TOLERANCE} below the peer's."
    )


def lenet_conditions(workload: Workload, repeats: int) -> str:
    return (
        f"{_machine()}. One epoch of MNIST, batch {lenet_settings.BATCH_SIZE}, {workload.threads} "
        f"threads, median of {repeats}.\nOur rate covers the whole process, with saving. Our "
        f"accuracy may be at most {ACCURACY_TOLERANCE} below the peer's."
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
                "our accuracy": _cell("{:.4f}", outcome.ours.accuracy),
                "peer's accuracy": _cell("{:.4f}", outcome.peer.accuracy),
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


def reading_tables(
    workload: Workload,
    repeats: int,
    speeds: list[reading.ReadingOutcome],
    growth: reading.GrowthOutcome,
) -> str:
    speed_rows = [
        {
            "CSV": outcome.spelling,
            "peer": outcome.peer,
            "our rows a second": _cell("{:,.0f}", outcome.rate),
            "peer's": _cell("{:,.0f}", outcome.peer_rate),
            "ratio": _cell("{:.2f}x", outcome.rate / outcome.peer_rate),
            "target": _cell("{:,}", reading.LEAST_ROWS_A_SECOND),
            "verdict": _verdict(outcome.misses),
        }
        for outcome in speeds
    ]
    growth_row = {
        "LR on CSV, rows": f"{workload.rows:,}; {workload.rows * reading.MORE_ROWS:,}",
        "keys": "; ".join(f"{keys:,}" for keys in growth.keys),
        "peak MB": "; ".join(f"{megabytes:.0f}" for megabytes in growth.megabytes),
        "bytes for each further key": _cell("{:.1f}", growth.bytes_a_key),
        "limit": _cell("{}", reading.MOST_BYTES_A_KEY),
        "verdict": _verdict(growth.misses),
    }
    heading = f"{_machine()}. {workload.rows:,} Criteo rows on one thread, median of {repeats}."
    return "\n\n".join([heading, _table(speed_rows), _table([growth_row])])


def _table(rows: list[dict[str, str]]) -> str:
    """Leaves out the columns that apply to no row."""
    names = [name for name in rows[0] if any(row[name] != "-" for row in rows)]
    lines = [names, ["---"] * len(names), *([row[name] for name in names] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(template: str, value: float | None) -> str:
    return "-" if value is None else template.format(value)


def _verdict(misses: list[str]) -> str:
    return f"MISSED: {', '.join(misses)}" if misses else "met"


def _machine() -> str:
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{match[1] if match else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
