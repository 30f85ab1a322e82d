"""Times Hedgerow beside its peers and prints Markdown tables.

HEDGEROW_BUILD=FOLDER times the programs that are already built there.
The exit status is 2 if a row could not run.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from peers import chart, report
from peers.comparisons import COMPARISONS, REPEATS, compare
from peers.memory import measure_memory
from peers.process import CommandError
from peers.ranks import RANK_COMPARISONS, measure_sharding
from peers.reading import measure_growth, measure_reading
from peers.results import Conditions, Results
from peers.table import compare_tables
from peers.traffic import measure_traffic
from peers.workload import REPOSITORY, Workload

BUILD_FOLDER = REPOSITORY / "build"
TABLE, READING, RANKS, LENET = "table", "csv", "ranks", "lenet_5"
MODELS = [*COMPARISONS, TABLE, READING, RANKS]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def model_list(text: str) -> list[str]:
    models = text.split(",")
    for model in models:
        if model not in MODELS:
            raise argparse.ArgumentTypeError(f"{model!r} is not one of {', '.join(MODELS)}")
    return list(dict.fromkeys(models))


def new_file(text: str) -> Path:
    """Refuses now what would otherwise fail after the whole run."""
    if Path(text).is_dir() or not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a file in a folder that exists")
    return Path(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchmarks/run.sh peers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--models", type=model_list, help=f"any of {','.join(MODELS)} (all that have data)")
    add("--mnist", type=Path, help="the folder of MNIST's IDX files, for lenet_5")
    add("--rows", type=positive, default=1_000_000, help="to train on; a fifth more to test (1M)")
    add("--keys", type=positive, default=10_000_000, help="for lookup and table (10M)")
    add("--threads", type=positive, default=2, help="for Hedgerow and PyTorch (2)")
    add("--repeats", type=positive, help="runs of each side (1 to 5, by row)")
    add("--hedgerow", type=Path, help="the binary to time (the build's)")
    add("--json", type=new_file, metavar="FILE", help="keep every run's figures there")
    add("--chart", type=new_file, metavar="FILE.svg", help="draw the ratio to each fastest peer")
    add("--redraw", type=Path, metavar="FILE", help="time nothing, and report a file of --json")
    options = parser.parse_args()
    options.models = options.models or [name for name in MODELS if name != LENET or options.mnist]
    if LENET in options.models and not options.mnist:
        parser.error(f"{LENET} needs --mnist=FOLDER")
    return options


def measure(model: str, workload: Workload, repeats: int | None, results: Results) -> None:
    if model == TABLE:
        results.speeds += compare_tables(workload, repeats or REPEATS)
    elif model == READING:
        results.reading += measure_reading(workload, repeats or REPEATS)
        results.growth.append(measure_growth(workload))
    elif model == RANKS:
        results.rank_speeds += compare(RANK_COMPARISONS, workload, repeats)
        results.sharding.append(measure_sharding(workload))
        results.traffic += measure_traffic(workload)
    else:
        results.speeds += compare(COMPARISONS[model], workload, repeats)
    if model == "fm":
        results.memory.append(measure_memory(workload))


def benchmark(options: argparse.Namespace) -> tuple[Results, bool]:
    """Also returns whether every row ran. One that fails does not cost the others."""
    build = Path(os.environ.get("HEDGEROW_BUILD") or BUILD_FOLDER).resolve()
    hedgerow = (options.hedgerow or build / "hedgerow").resolve()
    BUILD_FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="benchmark-", dir=BUILD_FOLDER) as folder:
        sizes = (options.rows, options.keys, options.threads)
        workload = Workload(hedgerow, build, Path(folder), *sizes, options.mnist)
        results, is_complete = Results(Conditions.of(workload)), True
        for model in options.models:
            try:
                measure(model, workload, options.repeats, results)
            except CommandError as error:
                print(f"error: {model}: {error}", file=sys.stderr)
                is_complete = False
            if options.json:
                results.save(options.json)
    return results, is_complete


def main() -> int:
    options = parse_options()
    try:
        if options.redraw:
            results, is_complete = Results.load(options.redraw), True
        else:
            results, is_complete = benchmark(options)
        print(report.markdown(results))
        if options.chart:
            options.chart.write_text(chart.svg(results))
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0 if is_complete else 2


if __name__ == "__main__":
    sys.exit(main())
