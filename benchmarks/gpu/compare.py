"""Prints the GPU figures: lookups beside a plain copy, and DeepFM beside PyTorch."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from gpu import torch_deepfm

TRAIN_ROWS, TEST_ROWS = 256 * torch_deepfm.BATCH, 200_000
PROGRAM = "models/deepfm.pbtxt"


def run(*command: object) -> list[dict[str, Any]]:
    """Runs one of the bundle's programs, with the libraries that they need, for its JSON lines."""
    environment = os.environ | {"LD_LIBRARY_PATH": os.environ["HEDGEROW_LIBRARY_PATH"]}
    output = subprocess.check_output([str(word) for word in command], text=True, env=environment)
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def lookups() -> None:
    (copy,) = run("./gpu_benchmark", "bandwidth")
    print(f"{copy['gpu']} copies {copy['bytes_per_second'] / 1e12:.2f} TB/s, read and written")
    for optimizer in ("none", "sgd", "adam"):
        for line in run("./gpu_benchmark", "lookups", optimizer):
            share = line["bytes"] / line["ms"] * 1000 / copy["bytes_per_second"]
            text = f"lookup, update {optimizer:4} {line['keys']:9} {line['ms']:7.3f} ms"
            text += f"  {share:4.0%} of that  {line['distinct']:7} distinct keys"
            print(text, flush=True)


def from_text(folder: Path, precision: str) -> str:
    flags = [f"--train={folder}/train.tsv", f"--batch_size={torch_deepfm.BATCH}", "--place=gpu"]
    if precision == "tf32":
        flags.append("--tf32")
    start = time.perf_counter()
    (result,) = run("./hedgerow", "train", PROGRAM, *flags, "--json")
    seconds = time.perf_counter() - start
    return f"{result['examples_per_second']:12,.0f} a second; the process takes {seconds:.2f} s"


def training(folder: Path) -> None:
    run("./hedgerow", "synth", f"--rows={TRAIN_ROWS}", f"--out={folder}/train.tsv")
    test = [f"--rows={TEST_ROWS}", f"--first_row={TRAIN_ROWS}", f"--out={folder}/test.tsv"]
    run("./hedgerow", "synth", *test)
    run("./gpu_benchmark", "parse", folder)
    logs = torch_deepfm.load(folder)
    for precision in ("fp32", "tf32"):
        (ours,) = run("./gpu_benchmark", "train", PROGRAM, folder, precision)
        rate = ours["examples_per_second"]
        print(f"DeepFM {precision} ours           {rate:12,.0f} a second  AUC {ours['auc']:.4f}")
        print(f"DeepFM {precision} ours from text {from_text(folder, precision)}")
        for way in torch_deepfm.WAYS:
            peer = torch_deepfm.measure(logs, way, precision == "tf32")
            ratio = rate / peer["examples_per_second"]
            print(
                f"DeepFM {precision} PyTorch {way:6} {peer['examples_per_second']:12,.0f} a second"
                f"  AUC {peer['auc']:.4f}  ours {ratio:.2f}x",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("lookups", "training"))
    only = parser.parse_args().only
    if only != "training":
        lookups()
    if only != "lookups":
        with tempfile.TemporaryDirectory() as folder:
            training(Path(folder))


if __name__ == "__main__":
    main()
