"""Times one epoch of DCN-V2, DIN, two towers or MMoE, the loop alone, and tests it.

They have the sizes and rates of the shipped programs. The layers use autograd and fused Adam, and
the tables the deduplicated Adagrad of sparse.py, which is several times as fast as torch.optim's.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from peers.workers import events
from peers.workers.auc import auc
from peers.workers.criteo import COUNT_FIELDS, ID_FIELDS
from peers.workers.pytorch.runtime import set_up
from peers.workers.pytorch.sparse import AdagradTable, BatchIds
from peers.workers.pytorch.train import WARM_UP_BATCHES

Batch = dict[str, Tensor]
CONTEXT_STARTS = torch.tensor([events.USERS, *events.CONTEXT_SIZES]).cumsum(0)
CONTEXT_FIELDS = 1 + len(events.CONTEXT_SIZES)


class Embedding:
    """update() steps the rows that the last call read."""

    def __init__(self, rows: int, width: int, rate: float, accumulator: float, std: float) -> None:
        self._table = AdagradTable(rows, width, rate, accumulator, std)

    def __call__(self, ids: Tensor) -> Tensor:
        self._ids, self._cells = ids, functional.embedding(ids, self._table.tensor).requires_grad_()
        return self._cells

    def update(self) -> None:
        ids = BatchIds(self._ids.reshape(-1, 1).numpy(), len(self._table.tensor))
        gradient = ids.sum_over_examples(self._cells.grad.flatten(0, -2))
        self._table.update(ids, self._table.read(ids), gradient)


def _context_ids(batch: Batch) -> Tensor:
    return torch.cat([batch["user"][:, None], batch["context"] + CONTEXT_STARTS[:-1]], 1)


class Model:
    """predict() gives the logits of one or more labels."""

    layers: nn.ModuleList
    tables: list[Embedding]

    def predict(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def loss(self, batch: Batch) -> Tensor:
        logits = self.predict(batch)
        labels = batch["labels"].view(len(logits), -1)[:, : logits.shape[1]]
        return functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")


class DcnV2(Model):
    def __init__(self, table_rows: int) -> None:
        width = ID_FIELDS * 16 + COUNT_FIELDS
        deep = [nn.Linear(width, 400), nn.ReLU(), nn.Dropout(0.3), nn.Linear(400, 400), nn.ReLU()]
        crosses = [nn.Linear(width, width) for _ in range(2)]
        self.layers = nn.ModuleList([nn.Sequential(*deep), nn.Linear(width + 400, 1), *crosses])
        self.tables = [Embedding(table_rows, 16, 0.1, 3, 0.006)]

    def predict(self, batch: Batch) -> Tensor:
        deep, top, *crosses = self.layers
        crossed = first = torch.cat([self.tables[0](batch["ids"]).flatten(1), batch["counts"]], 1)
        for cross in crosses:
            crossed = torch.addcmul(crossed, first, cross(crossed))
        return top(torch.cat([crossed, deep(first)], 1))


class Din(Model):
    def __init__(self, _: int) -> None:
        unit = nn.Sequential(nn.Linear(48, 36), nn.PReLU(), nn.Linear(36, 1))
        first = nn.Linear(16 * (2 + CONTEXT_FIELDS), 200)
        deep = nn.Sequential(first, nn.PReLU(), nn.Linear(200, 80), nn.PReLU(), nn.Linear(80, 1))
        self.layers = nn.ModuleList([unit, deep])
        self.tables = [
            Embedding(events.ITEMS, 16, 0.05, 10, 0.03),
            Embedding(int(CONTEXT_STARTS[-1]), 16, 0.05, 10, 0.006),
        ]

    def predict(self, batch: Batch) -> Tensor:
        (unit, deep), (items, others) = self.layers, self.tables
        rows = items(torch.cat([batch["item"][:, None], batch["history"]], 1))
        candidate, past = rows.split([1, events.HISTORY], 1)
        attention = unit(torch.cat([past, past * candidate, candidate.expand_as(past)], 2))
        parts = [(attention * past).sum(1, keepdim=True), candidate, others(_context_ids(batch))]
        return deep(torch.cat(parts, 1).flatten(1))


class Mmoe(Model):
    def __init__(self, _: int) -> None:
        width = 16 * (1 + CONTEXT_FIELDS)
        towers = [nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1)) for _ in range(2)]
        self.layers = nn.ModuleList([nn.Linear(width, 256), nn.Linear(width, 8, False), *towers])
        self.tables = [Embedding(int(CONTEXT_STARTS[-1]) + events.ITEMS, 16, 0.05, 10, 0.006)]

    def predict(self, batch: Batch) -> Tensor:
        experts, gates, *towers = self.layers
        ids = torch.cat([_context_ids(batch), batch["item"][:, None] + CONTEXT_STARTS[-1]], 1)
        first = self.tables[0](ids).flatten(1)
        mixtures = gates(first).view(-1, 2, 4).softmax(2) @ experts(first).relu().view(-1, 4, 64)
        return torch.cat([tower(x) for tower, x in zip(towers, mixtures.unbind(1), strict=True)], 1)


class TwoTowers(Model):
    def __init__(self, _: int) -> None:
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(32, 128), nn.ReLU(), nn.Linear(128, 32)) for _ in range(2)
        )
        self.tables = [Embedding(rows, 32, 0.1, 10, 0.03) for rows in (events.USERS, events.ITEMS)]
        self._seen = torch.ones(events.ITEMS)

    def _embed(self, batch: Batch) -> list[Tensor]:
        sides = zip(self.layers, self.tables, ("user", "item"), strict=True)
        return [functional.normalize(tower(table(batch[side]))) for tower, table, side in sides]

    def predict(self, batch: Batch) -> Tensor:
        users, items = self._embed(batch)
        return (users * items).sum(1, keepdim=True)

    def loss(self, batch: Batch) -> Tensor:
        (users, items), item = self._embed(batch), batch["item"]
        repeats = (item[:, None] == item).fill_diagonal_(False)
        offsets = torch.where(repeats, -1e9, -self._seen[item].log())
        self._seen.index_add_(0, item, torch.ones(len(item)))
        logits = torch.addmm(offsets, users, items.T, alpha=5)
        return functional.cross_entropy(logits, torch.arange(len(item)), reduction="sum")


MODELS = {"dcn_v2": DcnV2, "din": Din, "mmoe": Mmoe, "two_tower": TwoTowers}


def load_batches(path: Path, batch_size: int) -> list[Batch]:
    with np.load(path) as arrays:
        columns = {name: torch.from_numpy(arrays[name]).split(batch_size) for name in arrays}
    return [dict(zip(columns, parts, strict=True)) for parts in zip(*columns.values(), strict=True)]


def train(model: Model, batches: list[Batch]) -> float:
    """Gives the seconds."""
    adam = torch.optim.Adam(model.layers.parameters(), 0.001, fused=True)
    start = time.perf_counter()
    for batch in batches:
        model.loss(batch).backward()
        adam.step()
        adam.zero_grad()
        for table in model.tables:
            table.update()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--batch_size", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    options = parser.parse_args()

    set_up(options.threads)
    batches = load_batches(options.train, options.batch_size)
    table_rows = 1 + max(
        (int(batch["ids"].max()) for batch in batches if "ids" in batch), default=0
    )
    train(MODELS[options.model](table_rows), batches[:WARM_UP_BATCHES] + batches[-1:])

    torch.manual_seed(1)
    model = MODELS[options.model](table_rows)
    seconds = train(model, batches)
    model.layers.eval()
    tests = load_batches(options.test, options.batch_size)
    scores = torch.cat([model.predict(batch).detach()[:, 0] for batch in tests])
    labels = torch.cat([batch["labels"] for batch in tests]).view(len(scores), -1)[:, 0]
    examples = sum(len(batch["labels"]) for batch in batches)
    test_auc = auc(labels.numpy(), scores.numpy())
    print(json.dumps({"examples": examples, "seconds": seconds, "auc": test_auc}))


if __name__ == "__main__":
    main()
