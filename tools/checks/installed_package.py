"""Uses an installed Python package and its command, in an empty folder. wheel.sh runs it."""

import importlib.metadata
import subprocess
import sys
from pathlib import Path

import numpy as np

import hedgerow


def command(arguments: str) -> str:
    words = ["hedgerow", *arguments.split()]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def require(condition: object, claim: str) -> None:
    if not condition:
        sys.exit(f"{sys.prefix}: it is not so that {claim}")


def main() -> None:
    package = Path(hedgerow.__file__).parent
    require(package.is_relative_to(sys.prefix), "the package is the installed one")
    require((package / "py.typed").exists(), "the package is marked as typed")
    version = importlib.metadata.version("hedgerow")
    require(hedgerow.__version__ == version and version in command("--version"), "versions agree")

    command("synth --rows=50000 --out=train.tsv")
    command("synth --rows=10000 --first_row=50000 --out=test.tsv")
    model = hedgerow.Model("deepfm")
    model.train("train.tsv")
    model.save("python.model")
    auc = model.evaluate("test.tsv")["auc"]
    require(auc > 0.55, "the model has learned")

    command("train deepfm --train=train.tsv --out=command.model")
    for folder in ("python.model", "command.model"):
        printed = np.array(command(f"predict {folder} --data=test.tsv").split(), dtype=np.float32)
        require(np.array_equal(printed, model.predict("test.tsv")), f"{folder} predicts the same")

    # Only the helper program, with Arrow's libraries, can find that this index is damaged.
    Path("damaged.parquet").write_bytes(b"PAR1" + bytes(64) + b"PAR1")
    try:
        model.predict("damaged.parquet")
    except hedgerow.InputError:
        print(f"{Path(sys.prefix).name}: Python and the command agree, with an AUC of {auc:.4f}")
    else:
        require(False, "a damaged Parquet file is refused")


if __name__ == "__main__":
    main()
