"""Times training on a synthetic Criteo log, in the binary and in Python, by the wall clock."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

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


def measure(options: argparse.Namespace, log: Path) -> None:
    run_binary(options.binary, "synth", f"--rows={options.rows}", f"--out={log}")
    dtypes = dict.fromkeys(IDS, "category")
    frame = pd.read_csv(log, sep="\t", names=["label", *COUNTS, *IDS], dtype=dtypes)
    print("| model | binary | Python, file | file / binary | Python, frame |")
    print("|---|---|---|---|---|")
    for program in options.models.split(","):
        sides: list[Callable[[], object]] = [
            partial(run_binary, options.binary, "train", program, f"--train={log}"),
            partial(train, program, log),
            partial(train, program, frame),
        ]
        # Taking turns lets a slow spell of the machine fall on all sides alike.
        rounds = [[seconds(side) for side in sides] for _ in range(options.rounds)]
        binary, file, in_memory = (
            options.rows / statistics.median(times) for times in zip(*rounds, strict=True)
        )
        ratios = [times[0] / times[1] for times in rounds]
        spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(
            f"| {program} | {binary:,.0f} | {file:,.0f} | {spread} | {in_memory:,.0f} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--models", default="lr,fm,deepfm")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(options, Path(folder, "train.tsv"))


if __name__ == "__main__":
    main()
