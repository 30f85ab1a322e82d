"""Times FBGEMM's table-batched embedding: summed bags, backward and elementwise Adagrad."""

import argparse
import json
import statistics
import time
from pathlib import Path

import numpy as np
import torch
from fbgemm_gpu.split_embedding_configs import EmbOptimType
from fbgemm_gpu.split_table_batched_embeddings_ops_common import BoundsCheckMode, EmbeddingLocation
from fbgemm_gpu.split_table_batched_embeddings_ops_training import (
    ComputeDevice,
    SplitTableBatchedEmbeddingBagsCodegen,
)

from peers.workers.pytorch.runtime import set_up
from peers.workers.pytorch.sparse import INITIAL_ACCUMULATOR, LEARNING_RATE

WARM_UP_STEPS = 6
INITIAL_WEIGHT = 0.01


def make_table(rows: int, width: int) -> SplitTableBatchedEmbeddingBagsCodegen:
    table = SplitTableBatchedEmbeddingBagsCodegen(
        [(rows, width, EmbeddingLocation.HOST, ComputeDevice.CPU)],
        optimizer=EmbOptimType.EXACT_ADAGRAD,
        learning_rate=LEARNING_RATE,
        stochastic_rounding=False,
        bounds_check_mode=BoundsCheckMode.NONE,
        device=torch.device("cpu"),
    )
    table.split_embedding_weights()[0].fill_(INITIAL_WEIGHT)
    table.split_optimizer_states()[0][0].fill_(INITIAL_ACCUMULATOR)
    return table


def check(ids: torch.Tensor, offsets: torch.Tensor, gradient: torch.Tensor) -> None:
    """Raises unless a step on a small table is that of elementwise Adagrad."""
    rows, width = 1000, gradient.shape[1]
    table, ids = make_table(rows, width), ids % rows
    table(ids, offsets).backward(gradient)
    by_id = gradient.repeat_interleave(offsets.diff(), dim=0)
    sums = torch.zeros(rows, width).index_add_(0, ids, by_id)
    expected = INITIAL_WEIGHT - LEARNING_RATE * sums / (INITIAL_ACCUMULATOR + sums**2).sqrt()
    torch.testing.assert_close(table.split_embedding_weights()[0], expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--width", "--rows", "--bags", "--ids_per_bag", "--threads"):
        parser.add_argument(flag, type=int, required=True)
    parser.add_argument("--keys", type=Path, required=True, help="int64 ids of every step")
    options = parser.parse_args()

    set_up(options.threads)
    torch.manual_seed(1)
    step_ids = options.bags * options.ids_per_bag
    steps = torch.from_numpy(np.fromfile(options.keys, "<i8")).view(-1, step_ids).int()
    offsets = torch.arange(0, step_ids + 1, options.ids_per_bag, dtype=steps.dtype)
    gradient = torch.randn(options.bags, options.width) / 100
    check(steps[0], offsets, gradient)

    table = make_table(options.rows, options.width)
    # On ids of their own, so that they do not bring the file's rows into the cache.
    warm_up = torch.randint(options.rows, (WARM_UP_STEPS, step_ids), dtype=steps.dtype)
    seconds = []
    for ids in [*warm_up, *steps]:
        start = time.perf_counter()
        table(ids, offsets).backward(gradient)
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds_per_step": statistics.median(seconds[WARM_UP_STEPS:])}))


if __name__ == "__main__":
    main()
