"""Times one epoch of TorchRec's DLRM, the loop alone, and tests it.

The sizes, the initial rows and the optimizers are those of models/dlrm.pbtxt.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torchrec import EmbeddingBagConfig, KeyedJaggedTensor
from torchrec.models.dlrm import DLRM
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection

from peers.workers.auc import auc
from peers.workers.criteo import COUNT_FIELDS, ID_FIELDS
from peers.workers.pytorch.runtime import set_up
from peers.workers.pytorch.train import WARM_UP_BATCHES

WIDTH = 16
BOTTOM_SIZES = [256, 64, WIDTH]
TOP_SIZES = [512, 256, 1]
DROPOUT = 0.3
INITIAL_RANGE = 0.05
INITIAL_ACCUMULATOR = 3.0
SPARSE_LEARNING_RATE = 0.1
DENSE_LEARNING_RATE = 0.003
FIELDS = [f"C{field}" for field in range(ID_FIELDS)]

Batch = tuple[KeyedJaggedTensor, Tensor, Tensor]  # ids, counts, labels


def number_by_field(train: np.ndarray, test: np.ndarray) -> list[int]:
    """Renumbers the ids in place for a table a field, keeping 0. Returns the tables' rows."""
    renumbered = np.zeros(1 + train.max(), dtype=train.dtype)
    table_rows = []
    for column in train.T:
        present = np.flatnonzero(np.bincount(column))
        renumbered[present] = np.arange(1, 1 + len(present))
        table_rows.append(1 + len(present))
    train[:], test[:] = renumbered[train], renumbered[test]
    return table_rows


def make_batches(arrays: dict[str, np.ndarray], batch_size: int) -> list[Batch]:
    def jagged(ids: Tensor) -> KeyedJaggedTensor:
        values = ids.t().flatten().int()
        return KeyedJaggedTensor.from_lengths_sync(FIELDS, values, torch.ones_like(values))

    ids, counts, labels = (
        torch.from_numpy(arrays[name]).split(batch_size) for name in ("ids", "counts", "labels")
    )
    return list(zip(map(jagged, ids), counts, labels, strict=True))


def make_tables(table_rows: list[int]) -> FusedEmbeddingBagCollection:
    configs = [
        EmbeddingBagConfig(
            name=name, feature_names=[name], num_embeddings=rows, embedding_dim=WIDTH
        )
        for name, rows in zip(FIELDS, table_rows, strict=True)
    ]
    tables = FusedEmbeddingBagCollection(configs, torch.optim.Adagrad, {"lr": SPARSE_LEARNING_RATE})
    (batched,) = (lookup._emb_module for lookup in tables._emb_modules)
    for weights in batched.split_embedding_weights():
        weights.uniform_(-INITIAL_RANGE, INITIAL_RANGE)[0] = 0
    for (accumulators,) in batched.split_optimizer_states():
        accumulators.fill_(INITIAL_ACCUMULATOR)
    return tables


class Trainer:
    def __init__(self, table_rows: list[int]) -> None:
        self._model = DLRM(make_tables(table_rows), COUNT_FIELDS, BOTTOM_SIZES, TOP_SIZES)
        self._model.over_arch.model[0]._mlp.insert(1, nn.Dropout(DROPOUT))
        dense = [*self._model.dense_arch.parameters(), *self._model.over_arch.parameters()]
        self._adam = torch.optim.Adam(dense, DENSE_LEARNING_RATE, fused=True)

    def train(self, batches: list[Batch]) -> None:
        for ids, counts, labels in batches:
            logits = self._model(counts, ids).view(-1)
            binary_cross_entropy_with_logits(logits, labels, reduction="sum").backward()
            self._adam.step()
            self._adam.zero_grad()

    def evaluate(self, batches: list[Batch]) -> float:
        self._model.eval()
        with torch.no_grad():
            logits = torch.cat([self._model(counts, ids).view(-1) for ids, counts, _ in batches])
        return auc(torch.cat([labels for _, _, labels in batches]).numpy(), logits.numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--batch_size", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    options = parser.parse_args()

    set_up(options.threads)
    train, test = dict(np.load(options.train)), dict(np.load(options.test))
    table_rows = number_by_field(train["ids"], test["ids"])
    batches = make_batches(train, options.batch_size)
    # A spare model pays for choosing and compiling kernels, the short last batch's too.
    Trainer(table_rows).train(batches[:WARM_UP_BATCHES] + batches[-1:])

    torch.manual_seed(options.seed)
    trainer = Trainer(table_rows)
    start = time.perf_counter()
    trainer.train(batches)
    seconds = time.perf_counter() - start
    test_auc = trainer.evaluate(make_batches(test, options.batch_size))
    print(json.dumps({"examples": len(train["labels"]), "seconds": seconds, "auc": test_auc}))


if __name__ == "__main__":
    main()
