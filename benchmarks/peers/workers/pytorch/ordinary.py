"""Times FM or DeepFM as most people write them: modules, autograd and torch.optim.

The sizes and optimizers are those of models.py, and the tables have the whole log's rows.
"""

import argparse
import json
import time
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from peers.workers.criteo import COUNT_FIELDS, ID_FIELDS
from peers.workers.pytorch import sparse
from peers.workers.pytorch.models import (
    DEEP_LEARNING_RATE,
    HIDDEN_SIZES,
    LINEAR_LEARNING_RATE,
    WIDTH,
)
from peers.workers.pytorch.runtime import set_up
from peers.workers.pytorch.train import (
    WARM_UP_BATCHES,
    Batch,
    count_examples,
    count_table_rows,
    load_batches,
)


class Model:
    def __init__(self, table_rows: int, deep: bool) -> None:
        self._weights = nn.Embedding(table_rows, 1, sparse=True)
        self._vectors = nn.Embedding(table_rows, WIDTH, sparse=True)
        self._linear = nn.Linear(COUNT_FIELDS, 1)
        self._deep = _perceptron() if deep else None

        tables = [self._weights.weight, self._vectors.weight]
        for table in tables:
            nn.init.normal_(table, std=sparse.INITIAL_STD)
        dense = [{"params": self._linear.parameters(), "lr": LINEAR_LEARNING_RATE}]
        if self._deep:
            dense.append({"params": self._deep.parameters(), "lr": DEEP_LEARNING_RATE})
        adagrad = torch.optim.Adagrad(
            tables, sparse.LEARNING_RATE, initial_accumulator_value=sparse.INITIAL_ACCUMULATOR
        )
        self._optimizers = [adagrad, torch.optim.Adam(dense)]

    def forward(self, ids: Tensor, counts: Tensor) -> Tensor:
        vectors = self._vectors(ids)
        pairs = (vectors.sum(1).square() - vectors.square().sum(1)).sum(1, keepdim=True) / 2
        logits = self._weights(ids).sum(1) + self._linear(counts) + pairs
        if self._deep:
            logits = logits + self._deep(torch.cat([vectors.flatten(1), counts], dim=1))
        return logits

    def train(self, batches: list[Batch]) -> None:
        for ids, counts, labels in batches:
            logits = self.forward(torch.from_numpy(ids), counts)
            binary_cross_entropy_with_logits(logits, labels, reduction="sum").backward()
            for optimizer in self._optimizers:
                optimizer.step()
                optimizer.zero_grad()


def _perceptron() -> nn.Sequential:
    layers = nn.Sequential()
    for inputs, outputs in pairwise([ID_FIELDS * WIDTH + COUNT_FIELDS, *HIDDEN_SIZES]):
        layers.extend([nn.Linear(inputs, outputs), nn.ReLU()])
    return layers.append(nn.Linear(HIDDEN_SIZES[-1], 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["fm", "deepfm"])
    parser.add_argument("train", type=Path)
    parser.add_argument("--rows", type=int, required=True, help="to time, from the first")
    parser.add_argument("--batch_size", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    options = parser.parse_args()

    set_up(options.threads)
    torch.manual_seed(1)
    batches = load_batches(options.train, options.batch_size)
    model = Model(count_table_rows(batches), deep=options.model == "deepfm")
    model.train(batches[-WARM_UP_BATCHES:])

    timed = batches[: max(1, options.rows // options.batch_size)]
    start = time.perf_counter()
    model.train(timed)
    seconds = time.perf_counter() - start
    print(json.dumps({"examples": count_examples(timed), "seconds": seconds}))


if __name__ == "__main__":
    main()
