"""Times Hedgerow beside its peers and prints Markdown tables.

Exit status: 0 if every target is met, 1 if one is missed, 2 if the benchmark could not run.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from peers import report
from peers.comparisons import COMPARISONS, LENET, compare
from peers.memory import measure_memory
from peers.process import CommandError, run_worker
from peers.reading import measure_growth, measure_reading
from peers.workload import REPOSITORY, Workload

BUILD_FOLDER = REPOSITORY / "build"
CLICK_MODELS = list(dict.fromkeys(comparison.model for comparison in COMPARISONS))
READING = "csv"
MODELS = [*CLICK_MODELS, READING, LENET.model]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def model_list(text: str) -> list[str]:
    models = text.split(",")
    for model in models:
        if model not in MODELS:
            raise argparse.ArgumentTypeError(f"{model!r} is not one of {', '.join(MODELS)}")
    return models


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/benchmark.sh",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--models", type=model_list, help=f"any of {','.join(MODELS)}; or all that have data")
    add("--mnist", type=Path, help="the folder of MNIST's IDX files, for lenet_5")
    add("--rows", type=positive, default=1_000_000, help="rows to train on; a fifth more to test")
    add("--threads", type=positive, default=2, help="for Hedgerow and PyTorch")
    add("--repeats", type=positive, default=3, help="runs of each side")
    add("--hedgerow", type=Path, default=BUILD_FOLDER / "hedgerow", help="the binary to time")
    options = parser.parse_args()
    options.models = options.models or (MODELS if options.mnist else [*CLICK_MODELS, READING])
    if LENET.model in options.models and not options.mnist:
        parser.error(f"{LENET.model} needs --mnist=FOLDER")
    return options


def benchmark_clicks(workload: Workload, models: list[str], repeats: int) -> list[str]:
    run_worker("pytorch.check")
    outcomes = [compare(row, workload, repeats) for row in COMPARISONS if row.model in models]
    print(report.conditions(workload, repeats), report.speed_table(outcomes), sep="\n\n")
    misses = [miss for outcome in outcomes for miss in outcome.misses]
    if "fm" in models:
        memory = measure_memory(workload)
        print("\n" + report.memory_table(memory))
        misses += memory.misses
    return misses


def benchmark_reading(workload: Workload, repeats: int) -> list[str]:
    speeds, growth = measure_reading(workload, repeats), measure_growth(workload)
    print(report.reading_tables(workload, repeats, speeds, growth), end="\n\n")
    return [miss for outcome in speeds for miss in outcome.misses] + growth.misses


def benchmark(workload: Workload, models: list[str], repeats: int) -> bool:
    """Prints the report, and returns whether every target is met."""
    misses = []
    if LENET.model in models:
        outcome = compare(LENET, workload, repeats)
        print(report.lenet_conditions(workload, repeats), report.speed_table([outcome]), sep="\n\n")
        print()
        misses += outcome.misses
    if READING in models:
        misses += benchmark_reading(workload, repeats)
    if any(model in CLICK_MODELS for model in models):
        misses += benchmark_clicks(workload, models, repeats)
    return not misses


def main() -> int:
    options = parse_options()
    BUILD_FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="benchmark-", dir=BUILD_FOLDER) as folder:
        workload = Workload(
            options.hedgerow.resolve(), Path(folder), options.rows, options.threads, options.mnist
        )
        try:
            return 0 if benchmark(workload, options.models, options.repeats) else 1
        except CommandError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2


if __name__ == "__main__":
    sys.exit(main())
