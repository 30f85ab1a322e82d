"""Compares each shipped model's loss and gradients with PyTorch's autograd.

Each model is then altered, and the same comparison must fail.
"""

import argparse
import json
import random
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from torch import Tensor

from checks.parity.batches import Batch, random_batch
from checks.parity.papers import LOSSES
from checks.parity.parts import Parameters
from checks.product import MODELS, hedgerow, hedgerow_json

TOLERANCE = 1e-4
# It holds counts, which the PyTorch version makes for itself.
NOT_LEARNED = {"seen"}
ALTERATIONS = {
    "lr": "wide.pool=sqrt",
    "fm": "wide.pool=sqrt",
    "deepfm": "fc2.activation=tanh",
    "ffm": "scaled.type=div",
    "wide_deep": "logit.type=sub",
    "dcn_v2": "fc2.activation=tanh",
    "dlrm": "vectors.input=fields,numeric",
    "din": "interest.pool=mean",
    "mmoe": "shares.type=sigmoid",
    "mf": "products.type=add",
    "two_tower": "offsets.input=item",
}


class Subject:
    """A shipped program with its values and weights declared, so that `run` is fed them."""

    def __init__(self, name: str, folder: Path, seed: int) -> None:
        self.name = name
        labels = 2 if name == "mmoe" else 1
        text = (MODELS / f"{name}.pbtxt").read_text()
        self._feeds = set(re.findall(r'\b(?:label|weight|dense|sparse|values): "(\w+)"', text))
        text += f'var {{ name: "weight" shape: [-1, {labels}] }}\n'
        for values in re.findall(r'\bvalues: "(\w+)"', text):
            text += f'var {{ name: "{values}" shape: [-1, 1] lod_level: 2 }}\n'
        # PyTorch cannot draw the same masks.
        text = re.sub(r'(type: "dropout".*name: "rate" f:) [\d.]+', r"\1 0", text)
        self._program = folder / f"{name}.pbtxt"
        self._program.write_text(text)
        self._seed = seed
        chance = random.Random(seed)
        first, second = (random_batch(chance, labels, ratings=name == "mf") for _ in range(2))
        # By the last step, all of its keys have rows.
        self._batches = [first, second, first]
        self._saved = folder / f"{name}.model"

    def errors(self, settings: list[str]) -> dict[str, float]:
        """For the loss and each gradient, the largest difference over the largest magnitude."""
        self._run(self._batches[:1], settings, f"--out={self._saved}")
        saved = hedgerow_json("inspect", self._saved)
        names = sorted({*saved["tables"], *saved["params"]} - NOT_LEARNED)
        fetch = "--fetch=" + ",".join(["loss", *names, *(f"{name}@GRAD" for name in names)])
        # From larger values than the shipped ones, no term is too small to show.
        large = '.param.initializer={type: "uniform_random" min: -0.3 max: 0.3}'
        small = [name for name in names if name in saved["tables"] or ".w" not in name]
        *_, before, step = self._run(self._batches, settings + [n + large for n in small], fetch)

        parameters = Parameters({name: before[name] for name in names})
        loss = LOSSES[self.name](parameters, self._batches)
        loss.backward()
        errors = {"loss": abs(step["loss"] / loss.item() - 1)}
        for name, leaf in parameters.leaves.items():
            ours = parameters.dense_gradient(name, step[f"{name}@GRAD"])
            errors[f"{name}@GRAD"] = relative_error(ours, leaf.grad)
        return errors

    def _run(self, batches: list[Batch], settings: list[str], flag: str) -> list[Any]:
        feed = "".join(batch.feed_line(self._feeds) for batch in batches)
        flags = ["--feed=-", f"--seed={self._seed}", flag, *(f"--set={s}" for s in settings)]
        printed = hedgerow("run", self._program, *flags, stdin=feed)
        return [json.loads(line) for line in printed.splitlines()]


def relative_error(ours: Tensor, theirs: Tensor | None) -> float:
    """A gradient that is absent, all zeros or NaN shows nothing, and so counts as a failure."""
    if theirs is None:
        return float("inf")
    return float(((ours - theirs).abs().max() / theirs.abs().max()).nan_to_num(float("inf")))


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/check.sh parity", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"of {', '.join(LOSSES)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], help="as for hedgerow")
    arguments = parser.parse_args()
    if unknown := set(arguments.models) - set(LOSSES):
        parser.error(f"there is no model {min(unknown)}")

    print(f"{'model':10} {'loss':>8} {'gradients':>9} {'the worst':>9} {'altered':>8}")
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.models or LOSSES:
            subject = Subject(name, Path(folder), arguments.seed)
            errors = subject.errors(arguments.set)
            altered = max(subject.errors([*arguments.set, ALTERATIONS[name]]).values())
            wrong = [what for what, error in errors.items() if error > TOLERANCE]
            verdict = f"DIFFERS in {', '.join(wrong)}" if wrong else "agrees"
            if altered <= TOLERANCE:
                verdict = f"MISSES the alteration {ALTERATIONS[name]}"
            passed &= verdict == "agrees"
            loss = errors.pop("loss")
            worst = max(errors.values())
            print(f"{name:10} {loss:8.1e} {len(errors):9} {worst:9.1e} {altered:8.1e}  {verdict}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
