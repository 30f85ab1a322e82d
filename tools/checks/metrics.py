"""Compares every metric of `hedgerow eval` with scikit-learn's, from what `predict` prints."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from checks.product import hedgerow, hedgerow_json

TOLERANCE = 1e-6
ROWS = 20_000

# Each label's kind, and its outputs.
LABELS = {
    "click": ("BINARY", 1),
    "buy": ("BINARY", 1),
    "share": ("PROBABILITY", 1),
    "stars": ("VALUE", 1),
    "topic": ("CLASS", 4),
    "side": ("CLASS", 2),
}
CASES = [["click"], ["share"], ["stars"], ["topic"], ["side"], ["click", "buy"]]
# The last operator, and the loss.
HEADS = {
    "BINARY": ("sigmoid", "log_loss"),
    "PROBABILITY": ("sigmoid", "log_loss"),
    "VALUE": ("scale", "squared_loss"),
    "CLASS": ("softmax", "softmax_cross_entropy"),
}

Figures = dict[str, float]


def table(seed: int) -> Any:
    """Two small vocabularies, so that many predictions tie, and one user in twenty rows."""
    random = np.random.default_rng(seed)
    a, b = random.integers(0, 40, ROWS), random.integers(0, 25, ROWS)
    signal = np.sin(a) + np.cos(b * 1.7)
    chance = 1 / (1 + np.exp(1 - signal))
    buy = random.binomial(1, chance / 4).astype(float)
    buy[random.random(ROWS) < 0.3] = np.nan
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "user": random.zipf(1.3, ROWS) % (ROWS // 20),
            "weight": random.choice([0, 0.25, 1, 1, 3.5, 100], ROWS),
            "click": random.binomial(1, chance),
            "buy": pd.array(buy, dtype="Int64"),
            "share": random.binomial(8, chance) / 8,
            "stars": np.round(3 + signal + random.normal(size=ROWS), 2),
            "topic": random.binomial(3, chance),
            "side": random.binomial(1, chance),
        }
    )


def program(labels: list[str], weighted: bool) -> str:
    kind = LABELS[labels[0]][0]
    width = sum(LABELS[label][1] for label in labels)
    last, loss = HEADS[kind]
    columns = [f'name: "{label}" role: LABEL kind: {kind}' for label in labels]
    columns += ['name: "a"', 'name: "b"', *(['name: "weight" role: WEIGHT'] if weighted else [])]
    schema = " ".join(f"column {{ {column} }}" for column in columns)
    return f"""
        data {{ label: "label" weight: "weight" sparse: "ids" schema {{ {schema} }} }}
        var {{ name: "w" type: SELECTED_ROWS shape: [-1, {width}] param {{ }} }}
        op {{ type: "lookup_sparse_table" input: ["w", "ids"] output: "rows" }}
        op {{ type: "sequence_pool" input: "rows" output: "z" attr {{ name: "level" i: 0 }} }}
        op {{ type: "{last}" input: "z" output: "prediction" }}
        op {{ type: "{loss}" input: ["z", "label", "weight"] output: "loss" }}
        train {{ loss: "loss" optimizer {{ type: "adagrad" learning_rate: 0.2 }} }}
        predict {{ output: "prediction" }}"""


def of_values(y: Any, p: Any, w: Any) -> Figures:
    return {
        "rmse": metrics.root_mean_squared_error(y, p, sample_weight=w),
        "calibration": np.average(p, weights=w) / np.average(y, weights=w),
        "loss": metrics.mean_squared_error(y, p, sample_weight=w),
    }


def of_distributions(y: Any, p: Any, w: Any) -> Figures:
    logloss = metrics.log_loss(y, p, sample_weight=w)
    shares = np.bincount(y, weights=w) / w.sum()
    baseline = metrics.log_loss(y, np.tile(shares, (len(y), 1)), sample_weight=w)
    return {"logloss": logloss, "loss": logloss, "normalised_entropy": logloss / baseline}


def of_ranking(y: Any, p: Any, w: Any, users: Any) -> Figures:
    groups = [users == user for user in np.unique(users)]
    groups = [group for group in groups if len(set(y[group])) == 2]
    aucs = [metrics.roc_auc_score(y[group], p[group], sample_weight=w[group]) for group in groups]
    return {
        "auc": metrics.roc_auc_score(y, p, sample_weight=w),
        "pr_auc": metrics.average_precision_score(y, p, sample_weight=w),
        "grouped_auc": np.average(aucs, weights=[w[group].sum() for group in groups]),
    }


def expected(kind: str, y: Any, p: Any, w: Any, users: Any) -> Figures:
    if kind == "VALUE":
        return of_values(y, p[:, 0], w)
    figures = {} if kind == "CLASS" else of_values(y, p[:, 0], w)
    # The printed probabilities of a row sum to 1 only within rounding.
    p = p / p.sum(axis=1, keepdims=True) if kind == "CLASS" else np.hstack([1 - p, p])
    if kind == "PROBABILITY":
        # An example is a 1 and a 0, which share its weight.
        both = np.repeat([1, 0], len(y))
        return figures | of_distributions(both, np.vstack([p, p]), np.hstack([w * y, w * (1 - y)]))
    y = y.astype(int)
    figures |= of_distributions(y, p, w)
    figures["accuracy"] = metrics.accuracy_score(y, p.argmax(axis=1), sample_weight=w)
    return figures | (of_ranking(y, p[:, 1], w, users) if p.shape[1] == 2 else {})


def errors(ours: dict[str, Any], theirs: Figures) -> Figures:
    defined = {name for name, value in ours.items() if value is not None} - {"examples", "tasks"}
    if defined != set(theirs):
        raise SystemExit(f"Hedgerow gives {sorted(defined)}, and not {sorted(theirs)}")
    return {name: abs(ours[name] - value) for name, value in theirs.items()}


def compare(folder: Path, test: Any, labels: list[str], weighted: bool) -> list[Figures]:
    kind, width = LABELS[labels[0]]
    model, data = folder / "model", f"--data={folder / 'test.csv'}"
    (folder / "p.pbtxt").write_text(program(labels, weighted))
    hedgerow("train", folder / "p.pbtxt", f"--train={folder / 'train.csv'}", f"--out={model}")
    ranks = kind == "BINARY" or width == 2
    ours = hedgerow_json("eval", model, data, *(["--group_by=user"] if ranks else []))
    lines = hedgerow("predict", model, data).splitlines()
    predictions = np.loadtxt(lines, dtype=np.float32, ndmin=2).astype(float)
    weights = test["weight"].to_numpy() if weighted else np.ones(ROWS)
    tasks = []
    for number, label in enumerate(labels):
        y = test[label].to_numpy(dtype=float, na_value=np.nan)
        p = predictions[:, number * width : (number + 1) * width]
        kept = ~np.isnan(y) & (weights > 0)
        tasks.append(expected(kind, y[kept], p[kept], weights[kept], test["user"].to_numpy()[kept]))
    mean = {name: sum(task[name] for task in tasks) / len(tasks) for name in tasks[0]}
    found = [errors(ours, mean)]
    if len(labels) > 1:
        found += [errors(ours["tasks"][a], task) for a, task in zip(labels, tasks, strict=True)]
    return found


def main() -> None:
    largest: Figures = {}
    with tempfile.TemporaryDirectory() as name:
        folder, test = Path(name), table(2)
        table(1).to_csv(folder / "train.csv", index=False)
        test.to_csv(folder / "test.csv", index=False)
        for labels in CASES:
            for weighted in (False, True):
                for found in compare(folder, test, labels, weighted):
                    largest |= {key: max(found[key], largest.get(key, 0)) for key in found}
    for key, error in sorted(largest.items()):
        print(f"{key:20}{error:.1e}")
    if not all(error <= TOLERANCE for error in largest.values()):
        raise SystemExit(f"An error is above {TOLERANCE}.")


if __name__ == "__main__":
    main()
