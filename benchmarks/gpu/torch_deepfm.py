"""models/deepfm.pbtxt in PyTorch on a GPU, in three ways, from the arrays that we parsed.

PyTorch is given every start that we can think of: its ids are row numbers already, of 32 bits, all
examples are in pinned memory, and its table is allocated and filled before the clock starts.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from peers.workers.auc import auc

BATCH = 16384
FIELDS, COUNTS, WIDTH, HIDDEN = 26, 13, 16, 400
# nn.Embedding's sparse gradients; a dense gradient of the whole table; the last as a CUDA graph.
WAYS = ("sparse", "dense", "graph")

Batch = tuple[torch.Tensor, ...]


@dataclass(frozen=True)
class Logs:
    train: list[Batch]
    test: Batch
    rows: int


def load(folder: Path) -> Logs:
    def read(name: str, dtype: type, columns: int) -> torch.Tensor:
        parts = [np.fromfile(folder / f"{log}.{name}", dtype) for log in ("train", "test")]
        return torch.from_numpy(np.concatenate(parts)).view(-1, columns)

    keys, numbers = torch.unique(read("keys", np.int64, FIELDS).cuda(), return_inverse=True)
    columns = (numbers.int().cpu(), read("dense", np.float32, COUNTS), read("label", np.float32, 1))
    size = (folder / "train.label").stat().st_size // 4
    pinned = [column[:size].pin_memory().split(BATCH) for column in columns]
    test = tuple(column[size:].cuda() for column in columns)
    return Logs(list(zip(*pinned, strict=True)), test, len(keys))


class DeepFm:
    def __init__(self, rows: int, way: str) -> None:
        torch.manual_seed(1)
        self._way = way
        self._table = torch.empty(rows, WIDTH + 1, device="cuda").uniform_(-0.01, 0.01)
        self._linear = torch.nn.Linear(COUNTS, 1, device="cuda")
        sizes = pairwise((FIELDS * WIDTH + COUNTS, HIDDEN, HIDDEN, HIDDEN, 1))
        self._layers = [torch.nn.Linear(*size, device="cuda") for size in sizes]
        torch.nn.init.zeros_(self._linear.weight)
        for layer in self._layers:
            torch.nn.init.xavier_uniform_(layer.weight)
        for layer in (self._linear, *self._layers):
            torch.nn.init.zeros_(layer.bias)
        deep = [parameter for layer in self._layers for parameter in layer.parameters()]
        groups = [{"params": self._linear.parameters(), "lr": 0.01}, {"params": deep}]
        self._adam = torch.optim.Adam(groups, lr=0.001, fused=True, capturable=way == "graph")
        if way == "sparse":
            self._table.requires_grad_()
            self._adagrad = torch.optim.Adagrad([self._table], 0.05, initial_accumulator_value=10)
        else:
            self._squares = torch.full_like(self._table, 10)

    def _lookup(self, ids: torch.Tensor) -> torch.Tensor:
        return functional.embedding(ids, self._table, sparse=self._way == "sparse")

    def _logits(self, rows: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
        weights, vectors = rows.split((1, WIDTH), 2)
        pairs = (vectors.sum(1).square() - vectors.square().sum(1)).sum(1, keepdim=True) / 2
        deep = torch.cat((vectors.flatten(1), counts), 1)
        for layer in self._layers[:-1]:
            deep = layer(deep).relu_()
        return weights.sum(1) + self._linear(counts) + pairs + self._layers[-1](deep)

    def step(self, ids: torch.Tensor, counts: torch.Tensor, labels: torch.Tensor) -> None:
        rows = self._lookup(ids).requires_grad_()
        logits = self._logits(rows, counts)
        functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum").backward()
        self._adam.step()
        self._adam.zero_grad()
        if self._way == "sparse":
            self._adagrad.step()
            self._adagrad.zero_grad()
            return
        gradient = torch.zeros_like(self._table)
        gradient.index_add_(0, ids.flatten(), rows.grad.flatten(0, 1))
        self._squares.addcmul_(gradient, gradient)
        self._table.addcdiv_(gradient, self._squares.sqrt(), value=-0.05)

    def test_auc(self, test: Batch) -> float:
        with torch.no_grad():
            scores = self._logits(self._lookup(test[0]), test[1])
        return auc(test[2].flatten().cpu().numpy(), scores.flatten().cpu().numpy())


def _as_graph(model: DeepFm, first: Batch) -> Callable[..., None]:
    fixed = [part.cuda() for part in first]
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        model.step(*fixed)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model.step(*fixed)

    def replay(*batch: torch.Tensor) -> None:
        for target, part in zip(fixed, batch, strict=True):
            target.copy_(part)
        graph.replay()

    return replay


def _seconds_for_epoch(step: Callable[..., None], batches: list[Batch]) -> float:
    uploads = torch.cuda.Stream()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for batch in batches:
        with torch.cuda.stream(uploads):
            parts = [part.cuda(non_blocking=True) for part in batch]
        torch.cuda.current_stream().wait_stream(uploads)
        for part in parts:
            part.record_stream(torch.cuda.current_stream())
        step(*parts)
    torch.cuda.synchronize()
    return time.perf_counter() - start


def measure(logs: Logs, way: str, tf32: bool) -> dict[str, float]:
    torch.backends.cuda.matmul.allow_tf32 = tf32
    seconds = []
    for _ in range(3):
        model = DeepFm(logs.rows, way)
        step = _as_graph(model, logs.train[0]) if way == "graph" else model.step
        seconds.append(_seconds_for_epoch(step, logs.train))
    rate = BATCH * len(logs.train) / statistics.median(seconds)
    return {"examples_per_second": rate, "auc": model.test_auc(logs.test)}
