"""Compares `mf` with means, and `two_tower` with popularity, on MovieLens split by time.

The last fifth of the ratings is the test set: of each user's, or of all. The check fails unless
each model beats all of its baselines.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from checks.movielens import read_ratings
from checks.product import MODELS, hedgerow, hedgerow_json

TOP = 50
EPOCHS = {"mf": 10, "two_tower": 3}
# A bias is shrunk as if it had this many more ratings, at the mean (Koren 2010).
DAMPING = {"item": 10, "user": 15}


def split(ratings: pd.DataFrame, by_user: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    times = ratings.groupby("user")["time"] if by_user else ratings["time"]
    early = times.rank(method="first", pct=True) <= 0.8
    return ratings[early], ratings[~early]


def save(rows: pd.DataFrame, path: Path) -> Path:
    rows.to_csv(path, index=False)
    return path


def train_model(name: str, rows: pd.DataFrame, folder: Path, flags: list[str]) -> Path:
    model = folder / f"{name}.model"
    data = save(rows, folder / "train.csv")
    usual = [f"--train={data}", f"--out={model}", f"--epochs={EPOCHS[name]}"]
    hedgerow("train", MODELS / f"{name}.pbtxt", *usual, *flags)
    return model


def rating_errors(
    train: pd.DataFrame, test: pd.DataFrame, folder: Path, flags: list[str]
) -> dict[str, float]:
    """RMSEs, with the model's first. An unknown user or item gets the overall mean, or no bias."""
    columns = ["user", "item", "stars"]
    model = train_model("mf", train[columns], folder, ["--label=stars", *flags])
    data = save(test[columns], folder / "test.csv")
    errors = {"mf": float(hedgerow_json("eval", model, f"--data={data}")["rmse"])}
    mean = train["stars"].mean()
    guesses = {
        f"{side} mean": test[side].map(train.groupby(side)["stars"].mean()).fillna(mean)
        for side in ("user", "item")
    }
    rest = train["stars"] - mean
    guesses["both biases"] = mean
    for side, damping in DAMPING.items():
        groups = rest.groupby(train[side])
        bias = groups.sum() / (groups.size() + damping)
        rest = rest - train[side].map(bias)
        guesses["both biases"] += test[side].map(bias).fillna(0)
    for name, guess in guesses.items():
        errors[name] = float(((guess - test["stars"]) ** 2).mean() ** 0.5)
    return errors


def embeddings(model: Path, side: str, ids: pd.Index, folder: Path) -> pd.DataFrame:
    pairs = pd.DataFrame({"user": 0, "item": 0} | {side: ids})
    data = save(pairs, folder / "ids.csv")
    lines = hedgerow("predict", model, f"--data={data}", f"--fetch={side}_embedding").splitlines()
    return pd.DataFrame(np.loadtxt(lines), index=ids)


def recalls(
    train: pd.DataFrame, test: pd.DataFrame, folder: Path, flags: list[str]
) -> dict[str, float]:
    """The mean share of a user's test items that are among their first 50, with the model's first.

    Candidates are the training items that the user has not rated, so a new item counts as missed.
    Users who are not in the training set are left out, as nothing tells them apart.
    """
    model = train_model("two_tower", train[["user", "item"]], folder, flags)
    popularity = train["item"].value_counts()
    seen, wanted = (rows.groupby("user")["item"].agg(list) for rows in (train, test))
    known = wanted.index.intersection(seen.index)
    users = embeddings(model, "user", known, folder)
    items = embeddings(model, "item", popularity.index, folder)

    def recall(scores_for: Callable[[int], pd.Series]) -> float:
        best = {user: scores_for(user).drop(seen[user]).nlargest(TOP).index for user in known}
        return float(np.mean([np.isin(wanted[user], best[user]).mean() for user in known]))

    return {
        "two_tower": recall(lambda user: items @ users.loc[user]),
        "popularity": recall(lambda _: popularity),
    }


def main() -> int:
    parser = argparse.ArgumentParser(
        "tools/check.sh recommenders", description=__doc__, epilog="Other flags go to `train`."
    )
    parser.add_argument(
        "--validate", action="store_true", help="split the training set again, to choose settings"
    )
    arguments, flags = parser.parse_known_args()
    ratings = pd.DataFrame(read_ratings()).sort_values("time", kind="stable")
    passed = True
    for name, by_user in (("each user's time", True), ("global time", False)):
        train, test = split(ratings, by_user)
        if arguments.validate:
            train, test = split(train, by_user)
        for metric, measure, best in (("RMSE", rating_errors, min), ("recall", recalls, max)):
            with tempfile.TemporaryDirectory() as folder:
                results = measure(train, test, Path(folder), flags)
            print(f"{name}, {metric}:", ", ".join(f"{k} {v:.4f}" for k, v in results.items()))
            ours, *baselines = results.values()
            passed &= best(ours, *baselines) == ours and ours not in baselines
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
