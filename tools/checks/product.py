"""Where Hedgerow, its models and the real data are, and how a check runs it."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "models"
BINARY = Path(os.environ.get("HEDGEROW") or ROOT / "build" / "hedgerow")
DATA = Path(os.environ.get("HEDGEROW_DATA") or ROOT.parent / "shared" / "data")


def hedgerow(*arguments: str | Path, stdin: str = "") -> str:
    """The standard output of one command. A failure ends the check, with Hedgerow's message."""
    command = [str(part) for part in (BINARY, *arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def hedgerow_json(*arguments: str | Path) -> Any:
    """The result that a command prints under --json."""
    return json.loads(hedgerow(*arguments, "--json").splitlines()[-1])
