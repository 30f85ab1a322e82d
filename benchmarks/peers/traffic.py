"""The bytes that a rank sends in a step of training, beside what the cost model predicts."""

import math
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean

from peers.process import run
from peers.ranks import BATCH_SIZE, on_ranks
from peers.workload import Workload

MODELS = {"deepfm": "DeepFM", "fm": "FM"}
RANK_COUNTS = (2, 4)
SAMPLED_BATCHES = 48
FIRST_ID_COLUMN = 14  # After the label and 13 counts.

FLOAT_BYTES = 4
KEY_BYTES = 16  # A key, and how often it occurs.
EXAMPLE_BYTES = 4 * FLOAT_BYTES  # Its label, weight, prediction and logit, for the metrics.


@dataclass(frozen=True)
class TrafficOutcome:
    work: str
    ranks: int
    share_keys: float  # U: the distinct keys in a rank's share of a batch, on average.
    share_examples: float
    row_floats: int  # W: in a key's rows of all tables.
    dense_floats: int  # P
    step_bytes: list[float]  # Measured, by rank.

    @property
    def predicted(self) -> float:
        """The mean over the ranks, of which all but the first send their examples.

        A row comes and its gradient goes. Dense gradients go once as addends and once as sums.
        """
        sparse = self.share_keys * (KEY_BYTES + 2 * FLOAT_BYTES * self.row_floats)
        dense = 2 * FLOAT_BYTES * self.dense_floats
        metrics = EXAMPLE_BYTES * self.share_examples
        return (self.ranks - 1) / self.ranks * (sparse + dense + metrics)

    @property
    def measured(self) -> float:
        return fmean(self.step_bytes)

    @property
    def ratio(self) -> float:
        return self.measured / self.predicted


def measure_traffic(workload: Workload) -> list[TrafficOutcome]:
    steps = math.ceil(workload.rows / BATCH_SIZE)
    keys = {ranks: _mean_share_keys(workload.criteo_text.train, ranks) for ranks in RANK_COUNTS}
    outcomes = []
    for model, work in MODELS.items():
        floats = _row_and_dense_floats(workload, model)
        for ranks in RANK_COUNTS:
            loads = on_ranks(model, ranks).train(workload).result()["by_rank"]
            sent = [load["sent_bytes"] / steps for load in loads]
            examples = workload.rows / steps / ranks
            outcomes.append(TrafficOutcome(work, ranks, keys[ranks], examples, *floats, sent))
    return outcomes


def _row_and_dense_floats(workload: Workload, model: str) -> tuple[int, int]:
    path = on_ranks(model, None).saved_model(workload).path
    saved = run(workload.hedgerow, "inspect", path, "--json").result()
    return (
        sum(table["width"] for table in saved["tables"].values()),
        sum(parameter["size"] for parameter in saved["params"].values()),
    )


def _mean_share_keys(log: Path, ranks: int) -> float:
    """Counted from the text, so that the prediction owes nothing to the code that it checks."""
    counts = []
    with log.open("rb") as file:
        lines = islice(file, SAMPLED_BATCHES * BATCH_SIZE)
        while batch := list(islice(lines, BATCH_SIZE)):
            for rank in range(ranks):
                share = batch[len(batch) * rank // ranks : len(batch) * (rank + 1) // ranks]
                counts.append(_distinct_keys(share))
    return fmean(counts)


def _distinct_keys(lines: list[bytes]) -> int:
    """An empty cell is a key too."""
    ids = (line.rstrip(b"\n").split(b"\t")[FIRST_ID_COLUMN:] for line in lines)
    return len({key for cells in ids for key in enumerate(cells)})
