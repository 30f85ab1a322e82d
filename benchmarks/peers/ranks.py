"""What several MPI ranks of one thread gain over one process: speed, and room for the table."""

from dataclasses import dataclass

from peers.comparisons import Comparison
from peers.contenders import HedgerowTraining
from peers.workload import Workload

BATCH_SIZE = 4096
SPEED_RANKS = 2
MEMORY_RANKS = 4


def on_ranks(model: str, ranks: int | None) -> HedgerowTraining:
    """None is a plain run, without mpirun."""
    name = "one process" if ranks is None else f"mpirun -np {ranks}"
    return HedgerowTraining(model, name, ranks=ranks, threads=1, batch_size=BATCH_SIZE)


RANK_COMPARISONS = [
    Comparison(work, on_ranks(model, SPEED_RANKS), on_ranks(model, None))
    for work, model in [("DeepFM training", "deepfm"), ("FM training", "fm")]
]


@dataclass(frozen=True)
class ShardingOutcome:
    whole_table_bytes: int
    largest_table_bytes: int
    one_process_megabytes: float
    # A peak covers the children that were waited for, so this is the launch's largest process.
    largest_process_megabytes: float

    @property
    def share(self) -> float:
        return self.largest_table_bytes / self.whole_table_bytes


def measure_sharding(workload: Workload) -> ShardingOutcome:
    plain, one, several = (on_ranks("deepfm", n).train(workload) for n in (None, 1, MEMORY_RANKS))
    return ShardingOutcome(
        whole_table_bytes=one.result()["by_rank"][0]["table_bytes"],
        largest_table_bytes=max(rank["table_bytes"] for rank in several.result()["by_rank"]),
        one_process_megabytes=plain.peak_megabytes,
        largest_process_megabytes=several.peak_megabytes,
    )
