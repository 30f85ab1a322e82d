"""Compares the shipped LR, FM and DeepFM, untuned, with the same models tuned in PyTorch.

Each peer is tuned twice on the validation rows: at constant rates, and with those then cut to a
tenth. The check fails if a shipped model's test AUC is more than 0.005 below the first.
"""

import argparse
import copy
import sys
import tempfile
from itertools import product
from pathlib import Path

import torch

from checks.product import MODELS, hedgerow, hedgerow_json
from checks.tuned import tables
from checks.tuned.peers import MAX_EPOCHS, PATIENCE, Peer, Settings, read_splits

TOLERANCE = 0.005
GRIDS = {
    "lr": [Settings(*each) for each in product((0.003, 0.02), (1e-6, 1e-5))],
    "fm": [Settings(*each) for each in product((0.003, 0.01), (3e-6, 3e-5, 1e-4))],
    "deepfm": [Settings(0.01, 1e-4, 0.2), Settings(0.003, 1e-3, 0), Settings(0.01, 1e-5, 0.4)],
}


def tune(model: str, folder: Path) -> list[float]:
    """The test AUCs of the best peer at constant rates, and of the best after the cut."""
    splits = read_splits(folder)
    stages: list[list[tuple[float, Peer]]] = [[], []]
    for settings in GRIDS[model]:
        peer = Peer(model, settings, splits)
        constant = peer.fit()
        stages[0].append((constant, copy.deepcopy(peer)))
        peer.cut_rates()
        cut = peer.fit(constant)
        stages[1].append((cut, peer))
        print(f"{model} {settings}: validation AUC {constant:.4f}, then {cut:.4f}", file=sys.stderr)
    return [max(stage, key=lambda each: each[0])[1].auc("test") for stage in stages]


def untuned(model: str, folder: Path) -> float:
    saved = folder / f"{model}.model"
    files = [f"--train={folder}/train.csv", f"--eval={folder}/valid.csv", f"--out={saved}"]
    stopping = [f"--epochs={MAX_EPOCHS}", f"--patience={PATIENCE}"]
    hedgerow("train", MODELS / f"{model}.pbtxt", *files, *stopping)
    return float(hedgerow_json("eval", saved, f"--data={folder}/test.csv")["auc"])


def main() -> int:
    parser = argparse.ArgumentParser("tools/check.sh tuned", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables.RECIPES, default=["main"])
    parser.add_argument("--models", nargs="+", choices=GRIDS, default=list(GRIDS))
    arguments = parser.parse_args()
    # L2 takes unused rows down to denormal numbers, which are slow. The setting is per thread.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    print("| table | model | shipped | PyTorch | with the cut |\n|---|---|---|---|---|")
    passed = True
    for table in arguments.tables:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            tables.build(table, folder)
            for model in arguments.models:
                ours = untuned(model, folder)
                constant, cut = tune(model, folder)
                print(f"| {table} | {model} | {ours:.4f} | {constant:.4f} | {cut:.4f} |")
                passed &= ours >= constant - TOLERANCE
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
