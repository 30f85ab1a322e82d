"""Times a synthetic Criteo log in each form that Python takes, beside its text file."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import polars as pl

import hedgerow

COUNTS = [f"I{number}" for number in range(1, 14)]
IDS = [f"C{number}" for number in range(1, 27)]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run_binary(binary: Path, *arguments: str) -> None:
    subprocess.run([binary, *arguments], check=True, capture_output=True)


def train(program: str, data: hedgerow.Data) -> hedgerow.Model:
    model = hedgerow.Model(program, dense=COUNTS)
    model.train(data)
    return model


def compare(title: str, sides: Mapping[str, Callable[[], object]], rounds: int) -> None:
    """Prints each side's time, and its ratio to the first's."""
    # Taking turns lets a slow spell of the machine fall on all sides alike.
    times = [[seconds(side) for side in sides.values()] for _ in range(rounds)]
    print(f"\n| {title} | ms | times the first (range) |\n|---|---|---|")
    for place, name in enumerate(sides):
        ratios = [one[place] / one[0] for one in times]
        spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        median = statistics.median(one[place] for one in times)
        print(f"| {name} | {median * 1000:.3f} | {spread} |", flush=True)


def measure(options: argparse.Namespace, folder: Path) -> None:
    log, parquet, parts = folder / "train.tsv", folder / "train.parquet", folder / "parts"
    run_binary(options.binary, "synth", f"--rows={options.rows}", f"--out={log}")
    types = dict.fromkeys(["label", *COUNTS], pl.Int64) | dict.fromkeys(IDS, pl.String)
    polars = pl.read_csv(log, separator="\t", has_header=False, schema=types)
    polars.write_parquet(parquet)
    pandas = polars.to_pandas()
    forms = {
        "text": log,
        "pandas": pandas,
        "pandas, categories": pandas.astype(dict.fromkeys(IDS, "category")),
        "pandas, objects": pandas.astype(dict.fromkeys(IDS, object)),
        "polars": polars,
        "Parquet": parquet,
    }
    for program in options.models.split(","):
        sides: dict[str, Callable[[], object]] = {
            name: partial(train, program, data) for name, data in forms.items()
        }
        sides["text, by the command"] = partial(
            run_binary, options.binary, "train", program, f"--train={log}"
        )
        compare(f"training {program}", sides, options.rounds)

    parts.mkdir()
    for part in range(100):
        polars.slice(part * 10, 10).write_parquet(parts / f"{part}.parquet")
    small = partial(run_binary, options.binary, "train", "lr", f"--train={parts}")
    compare("small files", {"100 of Parquet, by the command": small}, options.rounds)

    model = train("lr", log)
    rows = {"dict": polars.row(0, named=True), "pandas": pandas[:1], "polars": polars[:1]}
    scoring = {name: partial(model.predict, row) for name, row in rows.items()}
    compare("scoring one row with lr", scoring, options.rounds * 200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--models", default="lr,fm")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(options, Path(folder))


if __name__ == "__main__":
    main()
