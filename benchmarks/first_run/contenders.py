"""Trains each tool with its defaults, and measures it on the test rows."""

import resource
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import pandas as pd
from sklearn import metrics

from checks.product import hedgerow, hedgerow_json
from first_run.tables import Table


@dataclass(frozen=True)
class Result:
    # Only for a binary label.
    auc: float | None
    # The log loss, or for a numeric label the RMSE.
    loss: float
    # For reading the training file and training, on all threads.
    cpu_seconds: float


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ours(table: Table, folder: Path) -> Result:
    """A whole process, which also saves its model."""
    model = folder / "model"
    start = _children_seconds()
    hedgerow("train", "auto", f"--train={folder}/train.csv", "--label=label", f"--out={model}")
    seconds = _children_seconds() - start
    found = hedgerow_json("eval", model, f"--data={folder}/test.csv")
    loss = found["rmse" if table.task == "value" else "logloss"]
    return Result(found["auc"] if table.task == "binary" else None, loss, seconds)


def _read(table: Table, path: Path) -> tuple[pd.DataFrame, pd.Series]:
    rows = pd.read_csv(path, dtype=dict.fromkeys(table.ids.split(), str), low_memory=False)
    labels = rows.pop("label")
    texts = rows.select_dtypes(exclude=["number", "bool"]).columns
    rows[texts] = rows[texts].fillna("").astype("category")
    return rows, labels


def _peer(table: Table, folder: Path, model: Any, names_categories: bool) -> Result:
    start = time.process_time()
    rows, labels = _read(table, folder / "train.csv")
    categories = list(rows.select_dtypes("category").columns)
    model.fit(rows, labels, **({"cat_features": categories} if names_categories else {}))
    seconds = time.process_time() - start
    rows, labels = _read(table, folder / "test.csv")
    if table.task == "value":
        return Result(None, metrics.root_mean_squared_error(labels, model.predict(rows)), seconds)
    chances = model.predict_proba(rows)
    auc = metrics.roc_auc_score(labels, chances[:, 1]) if table.task == "binary" else None
    return Result(auc, metrics.log_loss(labels, chances), seconds)


def cat_boost(table: Table, folder: Path) -> Result:
    kind = catboost.CatBoostRegressor if table.task == "value" else catboost.CatBoostClassifier
    return _peer(table, folder, kind(verbose=0, allow_writing_files=False), names_categories=True)


def light_gbm(table: Table, folder: Path) -> Result:
    kind = lightgbm.LGBMRegressor if table.task == "value" else lightgbm.LGBMClassifier
    return _peer(table, folder, kind(verbose=-1), names_categories=False)
