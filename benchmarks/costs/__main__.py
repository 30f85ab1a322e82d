"""Times each model, reader, flag and command in turns with a plainer run, as whole processes."""

import argparse
import os
import sys
from pathlib import Path
from statistics import median

from costs.cases import CASES, Case, Command, prepare
from costs.inputs import Inputs
from peers.process import CommandError, Finished, run


def _measure(command: Command, inputs: Inputs) -> Finished:
    prepare(command, inputs.folder / "out")
    os.sync()
    words = [word for word in command.words if word]
    return run(inputs.binary, *words, output=Path(os.devnull))


def _row(case: Case, inputs: Inputs, rounds: int) -> str:
    commands = case.commands(inputs)
    pairs = [[_measure(command, inputs) for command in commands] for _ in range(rounds)]
    cells = [
        case.what,
        case.against,
        f"{median(own.seconds for own, _ in pairs):.2f}",
        f"{median(own.seconds / other.seconds for own, other in pairs):.2f}",
        f"{median(own.peak_megabytes for own, _ in pairs):,.0f}",
        f"{median(own.peak_megabytes / other.peak_megabytes for own, other in pairs):.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run.sh costs", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="for inputs, which are reused")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    inputs = Inputs(options.binary, options.folder, options.rows)
    print("| work | against | seconds | ratio | MB | ratio |\n|---|---|---|---|---|---|")
    status = 0
    for name in options.cases:
        try:
            print(_row(CASES[name], inputs, options.rounds), flush=True)
        except CommandError as error:
            print(error, file=sys.stderr)
            status = 2
    return status


if __name__ == "__main__":
    sys.exit(main())
