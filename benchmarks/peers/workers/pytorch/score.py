"""Times DeepFM's forward passes over a test set in memory, with the weights of train.py."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from peers.workers.auc import auc
from peers.workers.criteo import ID_FIELDS
from peers.workers.pytorch.models import WIDTH, Parameters
from peers.workers.pytorch.onnx_scorer import OnnxScorer
from peers.workers.pytorch.runtime import set_up

TRIAL_ROWS = 20_000
BATCH_SIZES = (256, 1024)


class Scorer:
    """Prepares whatever does not depend on the examples, such as oneDNN's packed weights."""

    def __init__(self, parameters: Parameters, batch_size: int, threads: int) -> None:
        torch.set_num_threads(threads)
        (weights, self._vectors), self._linear, deep = parameters
        # As in models.py, a logit is |sum of the vectors|^2 / 2 and each id's own term.
        self._own_terms = (weights - self._vectors.square().sum(1, keepdim=True) / 2).view(-1)
        self._hidden = [
            (torch.ops.mkldnn._reorder_linear_weight(weight, batch_size), bias)
            for weight, bias in zip(deep[:-2:2], deep[1:-2:2], strict=True)
        ]
        self._top = deep[-2].view(-1)
        self._bias = deep[-1] + self._linear[1]

    def score(self, ids: Tensor, counts: Tensor) -> Tensor:
        cells = ids.view(-1)
        vectors = self._vectors.index_select(0, cells).view(-1, ID_FIELDS, WIDTH)
        logits = self._own_terms.index_select(0, cells).view(-1, ID_FIELDS).sum(1).add_(self._bias)
        logits.add_(vectors.sum(1).square_().sum(1), alpha=0.5)
        values = torch.cat([vectors.flatten(1), counts], dim=1)
        for weight, bias in self._hidden:
            values = torch.ops.mkldnn._linear_pointwise(values, weight, bias, "relu", [], "")
        logits.addmv_(counts, self._linear[0].view(-1)).addmv_(values, self._top)
        return logits.sigmoid_().unsqueeze(1)


RUNTIMES: dict[str, type[Scorer | OnnxScorer]] = {"torch": Scorer, "onnxruntime": OnnxScorer}


class Arrangement:
    """`workers` threads take batches in turn, and each has its share of the threads in all."""

    def __init__(
        self, runtime: str, parameters: Parameters, batch_size: int, workers: int, threads: int
    ) -> None:
        self._batch_size, self._workers, self._threads = batch_size, workers, threads // workers
        self._scorer = RUNTIMES[runtime](parameters, batch_size, self._threads)

    def run(self, ids: Tensor, counts: Tensor, copies: int) -> tuple[float, Tensor]:
        """The seconds and the scores."""
        torch.set_num_threads(self._threads)
        batches = ids.split(self._batch_size) * copies, counts.split(self._batch_size) * copies
        score = torch.inference_mode()(self._scorer.score)
        start = time.perf_counter()
        with ThreadPoolExecutor(self._workers) as pool:
            scores = list((pool.map if self._workers > 1 else map)(score, *batches))
        return time.perf_counter() - start, torch.cat(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", choices=RUNTIMES)
    parser.add_argument("weights", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--copies", type=int, required=True, help="times to score the test set")
    parser.add_argument("--threads", type=int, required=True)
    options = parser.parse_args()

    set_up(options.threads)
    parameters = torch.load(options.weights)
    with np.load(options.test) as arrays:
        ids, counts, labels = (torch.from_numpy(arrays[key]) for key in ("ids", "counts", "labels"))

    def trial(arrangement: Arrangement) -> float:
        return min(arrangement.run(ids[:TRIAL_ROWS], counts[:TRIAL_ROWS], 1)[0] for _ in range(3))

    arrangements = [
        Arrangement(options.runtime, parameters, batch_size, workers, options.threads)
        for batch_size in BATCH_SIZES
        for workers in {1, options.threads}
    ]
    seconds, scores = min(arrangements, key=trial).run(ids, counts, options.copies)
    test_auc = auc(labels.repeat(options.copies).numpy(), scores.view(-1).numpy())
    print(json.dumps({"examples": len(scores), "seconds": seconds, "auc": test_auc}))


if __name__ == "__main__":
    main()
