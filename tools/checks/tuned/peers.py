"""LR, FM and DeepFM in PyTorch, trained as on public leaderboards: Adam, with L2 on all rows."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

WIDTH = 16
LAYER = 400
BATCH = 1024
MAX_EPOCHS = 40
PATIENCE = 2
# A smaller gain in AUC does not prolong a run.
LEAST_GAIN = 1e-4


class Settings(NamedTuple):
    # Of the rows. The network's rate is 0.001.
    rate: float
    l2: float
    dropout: float = 0


@dataclass(frozen=True)
class Split:
    ids: Tensor
    labels: Tensor


def read_splits(folder: Path) -> dict[str, Split]:
    parts = ["train", "valid", "test"]
    table = pd.concat({part: pd.read_csv(folder / f"{part}.csv", dtype=str) for part in parts})
    columns = table.columns[1:]
    rows = 0
    for column in columns:
        codes, distinct = pd.factorize(table[column])
        table[column] = codes + rows
        rows += len(distinct)
    return {
        part: Split(
            torch.tensor(table.loc[part][columns].to_numpy()),
            torch.tensor(table.loc[part]["label"].to_numpy("float32")),
        )
        for part in parts
    }


class Peer:
    def __init__(self, model: str, settings: Settings, splits: dict[str, Split]) -> None:
        torch.manual_seed(1)
        self._splits = splits
        rows = 1 + max(int(split.ids.max()) for split in splits.values())
        self._parts = nn.ModuleDict({"rows": nn.Embedding(rows, 1 if model == "lr" else 1 + WIDTH)})
        nn.init.normal_(self._parts["rows"].weight, std=0.01)
        self._parts.register_parameter("bias", nn.Parameter(torch.zeros(1)))
        groups = [
            {"params": self._parts["rows"].parameters(), "weight_decay": settings.l2},
            {"params": [self._parts.bias]},
        ]
        if model == "deepfm":
            layers = []
            for inputs in (WIDTH * splits["train"].ids.shape[1], LAYER, LAYER):
                layers += [nn.Linear(inputs, LAYER), nn.ReLU(), nn.Dropout(settings.dropout)]
            self._parts["network"] = nn.Sequential(*layers, nn.Linear(LAYER, 1))
            groups.append({"params": self._parts["network"].parameters(), "lr": 0.001})
        self._optimizer = torch.optim.Adam(groups, lr=settings.rate, fused=True)

    def auc(self, part: str) -> float:
        split = self._splits[part]
        self._parts.eval()
        with torch.no_grad():
            logits = torch.cat([self._logits(ids) for ids in split.ids.split(BATCH)])
        return float(roc_auc_score(split.labels, logits))

    def fit(self, best: float = 0) -> float:
        """Trains while the validation AUC rises above `best`. Keeps the best, and returns that."""
        kept = copy.deepcopy(self._parts.state_dict())
        waited = 0
        for _ in range(MAX_EPOCHS):
            self._train_epoch()
            auc = self.auc("valid")
            waited = 0 if auc > best + LEAST_GAIN else waited + 1
            if auc > best:
                best, kept = auc, copy.deepcopy(self._parts.state_dict())
            if waited == PATIENCE:
                break
        self._parts.load_state_dict(kept)
        return best

    def cut_rates(self) -> None:
        for group in self._optimizer.param_groups:
            group["lr"] /= 10

    def _train_epoch(self) -> None:
        train = self._splits["train"]
        self._parts.train()
        for batch in torch.randperm(len(train.labels)).split(BATCH):
            logits = self._logits(train.ids[batch])
            self._optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, train.labels[batch]).backward()
            self._optimizer.step()

    def _logits(self, ids: Tensor) -> Tensor:
        rows = self._parts["rows"].weight.index_select(0, ids.flatten()).unflatten(0, ids.shape)
        weights, vectors = rows.split([1, rows.shape[2] - 1], dim=2)
        pairs = (vectors.sum(1).square().sum(1) - vectors.square().sum((1, 2))) / 2
        logits = self._parts.bias + weights.sum((1, 2)) + pairs
        if "network" in self._parts:
            logits = logits + self._parts["network"](vectors.flatten(1))[:, 0]
        return logits
