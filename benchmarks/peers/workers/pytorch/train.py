"""Times one epoch of a model, the loop alone, and tests it."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch

from peers.workers.auc import auc
from peers.workers.pytorch.models import MODELS, Model, parameters_of
from peers.workers.pytorch.runtime import set_up
from peers.workers.pytorch.sparse import BatchIds

WARM_UP_BATCHES = 20

Batch = tuple[np.ndarray, torch.Tensor, torch.Tensor]  # ids, counts, labels


def load_batches(path: Path, batch_size: int) -> list[Batch]:
    with np.load(path) as arrays:
        ids = torch.from_numpy(arrays["ids"]).split(batch_size)
        counts = torch.from_numpy(arrays["counts"]).split(batch_size)
        labels = torch.from_numpy(arrays["labels"]).unsqueeze(1).split(batch_size)
    return list(zip((part.numpy() for part in ids), counts, labels, strict=True))


def count_examples(batches: list[Batch]) -> int:
    return sum(len(labels) for _, _, labels in batches)


def count_table_rows(batches: list[Batch]) -> int:
    return 1 + max(int(ids.max()) for ids, _, _ in batches)


def train(model: Model, batches: list[Batch], table_rows: int) -> None:
    for raw_ids, counts, labels in batches:
        ids = BatchIds(raw_ids, table_rows)
        model.update(ids, model.forward(ids, counts).sigmoid_().sub_(labels))


def evaluate(model: Model, batches: list[Batch], table_rows: int) -> float:
    logits = [model.forward(BatchIds(ids, table_rows), counts) for ids, counts, _ in batches]
    return auc(torch.cat([labels for _, _, labels in batches]).numpy(), torch.cat(logits).numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="for the trained weights")
    parser.add_argument("--batch_size", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    options = parser.parse_args()

    set_up(options.threads)
    batches = load_batches(options.train, options.batch_size)
    table_rows = count_table_rows(batches)

    with torch.inference_mode():
        # A spare model pays for choosing and compiling kernels, the short last batch's too.
        warm_up = batches[:WARM_UP_BATCHES] + batches[-1:]
        train(MODELS[options.model](table_rows), warm_up, table_rows)

        torch.manual_seed(1)
        model = MODELS[options.model](table_rows)
        start = time.perf_counter()
        train(model, batches, table_rows)
        seconds = time.perf_counter() - start
        test_auc = evaluate(model, load_batches(options.test, options.batch_size), table_rows)
    torch.save(parameters_of(model), options.out)
    print(json.dumps({"examples": count_examples(batches), "seconds": seconds, "auc": test_auc}))


if __name__ == "__main__":
    main()
