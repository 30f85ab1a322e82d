"""Writes the results as Markdown."""

from peers import ranks, reading, traffic
from peers.memory import COPIES, MemoryOutcome
from peers.outcome import Outcome
from peers.results import Conditions, Results

Row = dict[str, str]


def markdown(results: Results) -> str:
    conditions = results.conditions
    tables = [
        [_speed_row(outcome) for outcome in results.speeds if not outcome.is_against_one_thread],
        [_threads_row(outcome) for outcome in results.speeds if outcome.is_against_one_thread],
        [_memory_row(outcome) for outcome in results.memory],
        [_reading_row(outcome) for outcome in results.reading],
        [_growth_row(outcome, conditions.rows) for outcome in results.growth],
        [_rank_speed_row(outcome) for outcome in results.rank_speeds],
        [_sharding_row(outcome) for outcome in results.sharding],
        [_traffic_row(outcome) for outcome in results.traffic],
    ]
    return "\n\n".join([_heading(conditions), *(_table(rows) for rows in tables if rows)])


def _heading(conditions: Conditions) -> str:
    return (
        f"{conditions.machine}; {conditions.threads} threads. Click models have "
        f"{conditions.rows:,} training and {conditions.test_rows:,} test rows, at batch "
        f"{conditions.batch_size}.\n"
        f"Lookups and the table have {conditions.keys:,} keys. Rates are medians, in examples or "
        "keys a second."
    )


def _speed_row(outcome: Outcome) -> Row:
    return {
        "work": outcome.work,
        "peer": outcome.peer_name,
        "our rate": _rate(outcome.ours.rate),
        "peer's rate": _rate(outcome.peer.rate),
        "peer's runs": str(len(outcome.peer_runs)),
        "ratio": _cell("{:.2f}x", outcome.ratio),
        "our AUC": _cell("{:.4f}", outcome.ours.auc),
        "peer's AUC": _cell("{:.4f}", outcome.peer.auc),
        "our accuracy": _cell("{:.4f}", outcome.ours.accuracy),
        "peer's accuracy": _cell("{:.4f}", outcome.peer.accuracy),
    }


def _threads_row(outcome: Outcome) -> Row:
    return {
        "work": outcome.work,
        "our rate": _rate(outcome.ours.rate),
        "on one thread": _rate(outcome.peer.rate),
        "speed-up": _cell("{:.2f}x", outcome.ratio),
        "peak MB": _cell("{:.0f}", outcome.ours.peak_megabytes),
    }


def _memory_row(outcome: MemoryOutcome) -> Row:
    return {
        "work": "FM training",
        "peak MB": _cell("{:.0f}", outcome.once_megabytes),
        f"peak MB, log given {COPIES} times": _cell("{:.0f}", outcome.repeated_megabytes),
        "growth": _cell("{:.2f}x", outcome.growth),
    }


def _reading_row(outcome: reading.ReadingOutcome) -> Row:
    return {
        "CSV on one thread": outcome.spelling,
        "peer": outcome.peer,
        "our rows a second": _rate(outcome.rate),
        "peer's": _rate(outcome.peer_rate),
        "ratio": _cell("{:.2f}x", outcome.rate / outcome.peer_rate),
    }


def _growth_row(outcome: reading.GrowthOutcome, rows: int) -> Row:
    return {
        "LR on CSV, rows": f"{rows:,}; {rows * reading.MORE_ROWS:,}",
        "keys": "; ".join(f"{keys:,}" for keys in outcome.keys),
        "peak MB": "; ".join(f"{megabytes:.0f}" for megabytes in outcome.megabytes),
        "bytes for each further key": _cell("{:.1f}", outcome.bytes_a_key),
    }


def _rank_speed_row(outcome: Outcome) -> Row:
    several = f"{ranks.SPEED_RANKS} ranks"
    return {
        f"one thread each, batch {ranks.BATCH_SIZE}": outcome.work,
        "timed": "start to exit, with mpirun's launch",
        f"rate of {several}": _rate(outcome.ours.rate),
        "of one process": _rate(outcome.peer.rate),
        "runs": str(len(outcome.peer_runs)),
        "ratio": _cell("{:.2f}x", outcome.ratio),
        f"AUC of {several}": _cell("{:.4f}", outcome.ours.auc),
        "AUC of one process": _cell("{:.4f}", outcome.peer.auc),
    }


def _sharding_row(outcome: ranks.ShardingOutcome) -> Row:
    return {
        "work": "DeepFM training",
        "table MB, 1 rank": _cell("{:.1f}", outcome.whole_table_bytes / 1e6),
        f"largest of {ranks.MEMORY_RANKS}": _cell("{:.1f}", outcome.largest_table_bytes / 1e6),
        "share": _cell("{:.1%}", outcome.share),
        "peak MB, one process": _cell("{:.0f}", outcome.one_process_megabytes),
        "peak MB, largest of the launch": _cell("{:.0f}", outcome.largest_process_megabytes),
    }


def _traffic_row(outcome: traffic.TrafficOutcome) -> Row:
    return {
        f"traffic at batch {ranks.BATCH_SIZE}": outcome.work,
        "ranks": str(outcome.ranks),
        "keys in a share": _cell("{:,.0f}", outcome.share_keys),
        "floats a key": _cell("{:,}", outcome.row_floats),
        "dense floats": _cell("{:,}", outcome.dense_floats),
        "bytes a step, busiest rank": _cell("{:,.0f}", max(outcome.step_bytes)),
        "mean of the ranks": _cell("{:,.0f}", outcome.measured),
        "predicted": _cell("{:,.0f}", outcome.predicted),
        "ratio": _cell("{:.3f}", outcome.ratio),
    }


def _table(rows: list[Row]) -> str:
    """Leaves out the columns that apply to no row."""
    names = [name for name in rows[0] if any(row[name] != "-" for row in rows)]
    lines = [names, ["---"] * len(names), *([row[name] for name in names] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(template: str, value: float | None) -> str:
    return "-" if value is None else template.format(value)


def _rate(value: float | None) -> str:
    """To three digits, which is more than two runs share."""
    return "-" if value is None else f"{float(f'{value:.3g}'):,.0f}"
