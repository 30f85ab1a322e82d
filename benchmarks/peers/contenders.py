"""How each side of a comparison of training is run and timed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Protocol

from peers.process import CommandError, Finished, read_through, run, run_worker
from peers.workload import REPOSITORY, Workload

ORDINARY_ROWS = 100_000
SHORT_SECONDS = 6
# On one machine, through shared memory, with any number of cores and as any user.
MPIRUN = (
    *("mpirun", "--oversubscribe", "--bind-to", "none", "--allow-run-as-root"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
)


@dataclass(frozen=True)
class Measurement:
    """One run. A figure that does not apply to the work is None."""

    rate: float
    auc: float | None = None
    peak_megabytes: float | None = None
    accuracy: float | None = None

    @staticmethod
    def self_timed(finished: Finished) -> "Measurement":
        """Peers hold their own stopwatch, so that they do not pay for starting Python."""
        result = finished.result()
        return Measurement(result["examples"] / result["seconds"], auc=result.get("auc"))


def _warmed_up(start: Callable[[], Finished]) -> Finished:
    """A short run is repeated at once, and only the second counts.

    A virtual machine's host may have taken back its free memory, which can double the first.
    """
    first = start()
    return start() if first.seconds < SHORT_SECONDS else first


class Contender(Protocol):
    """Rows whose contenders are equal share their runs."""

    @property
    def name(self) -> str: ...

    def measure(self, workload: Workload) -> Measurement: ...


@dataclass(frozen=True)
class SavedModel:
    path: Path
    auc: float


@dataclass(frozen=True)
class HedgerowTraining:
    """The whole process, from text to the saved model."""

    model: str
    name: str = "Hedgerow"
    seed: int = 1
    ranks: int | None = None  # If given, the process is mpirun.
    # These override the workload's.
    threads: int | None = None
    batch_size: int | None = None
    form: str = "criteo"
    flags: tuple[str, ...] = ()

    def measure(self, workload: Workload) -> Measurement:
        saved = self.saved_model(workload)
        training = _warmed_up(lambda: self.train_and_save(workload))
        return Measurement(
            rate=workload.rows / training.seconds,
            auc=saved.auc,
            peak_megabytes=training.peak_megabytes,
        )

    def saved_model(self, workload: Workload) -> SavedModel:
        return _train_and_save(self, workload)

    def train_and_save(self, workload: Workload) -> Finished:
        with TemporaryDirectory(dir=workload.folder) as folder:
            return self.train(workload, f"--out={folder}/model")

    def train(self, workload: Workload, *flags: str, copies: int = 1) -> Finished:
        """Trains on the log given `copies` times over."""
        data = workload.text(self.form).train
        read_through(data)
        launcher = (*MPIRUN, "-np", self.ranks) if self.ranks else ()
        finished = run(
            *launcher,
            workload.hedgerow,
            "train",
            REPOSITORY / "models" / f"{self.model}.pbtxt",
            "--train=" + ",".join([str(data)] * copies),
            f"--batch_size={self.batch_size or workload.batch_size}",
            f"--threads={self.threads or workload.threads}",
            f"--seed={self.seed}",
            "--json",
            *self.flags,
            *flags,
        )
        examples, expected = finished.result()["examples"], workload.rows * copies
        if examples != expected:
            raise CommandError(f"Hedgerow trained on {examples} examples, not {expected}")
        if self.ranks and finished.result().get("ranks") != self.ranks:
            raise CommandError(f"Hedgerow did not train as one job of {self.ranks} ranks")
        return finished


@cache  # Every run gives the same bits, so one model serves for all.
def _train_and_save(training: HedgerowTraining, workload: Workload) -> SavedModel:
    path = Path(mkdtemp(dir=workload.folder)) / f"{training.model}.model"
    training.train(workload, f"--out={path}")
    test, predictions = workload.text(training.form).test, path.with_suffix(".scores")
    run(workload.hedgerow, "predict", path, f"--data={test}", output=predictions)
    return SavedModel(path, run_worker("predictions_auc", test, 1, predictions).result()["auc"])


@dataclass(frozen=True)
class HedgerowOnOneThread:
    model: str
    name: str = "Hedgerow on one thread"

    def measure(self, workload: Workload) -> Measurement:
        alone = HedgerowTraining(self.model, threads=1)
        training = _warmed_up(lambda: alone.train_and_save(workload))
        return Measurement(workload.rows / training.seconds)


@dataclass(frozen=True)
class VowpalWabbitTraining:
    """LR. It always uses one thread to read and one to learn."""

    from_cache: bool = False

    @property
    def name(self) -> str:
        source = "its cache" if self.from_cache else "text"
        return f"Vowpal Wabbit {version('vowpalwabbit')}, from {source}"

    def measure(self, workload: Workload) -> Measurement:
        data, cache = workload.vw_text, [workload.vw_cache] if self.from_cache else []
        read_through(cache[0] if cache else data.train)
        result = _warmed_up(
            lambda: run_worker("vowpal_wabbit", data.train, data.test, *cache)
        ).result()
        return Measurement(workload.rows / result["seconds"], auc=result["auc"])


@dataclass(frozen=True)
class XLearnTraining:
    """From a libffm file to the saved model, with its default rates."""

    model: str

    @property
    def name(self) -> str:
        return f"xLearn {version('xlearn')}"

    def measure(self, workload: Workload) -> Measurement:
        data = workload.libffm
        read_through(data.train)
        result = run_worker("x_learn", self.model, data.train, data.test, workload.threads).result()
        return Measurement(workload.rows / result["seconds"], auc=result["auc"])


@dataclass(frozen=True)
class PyTorchRecommender:
    """The training loop alone, with autograd, and with ids encoded and in memory."""

    model: str
    form: str | None = None  # Of the events, in place of the click log.

    @property
    def name(self) -> str:
        return f"PyTorch {version('torch')}, in memory"

    def measure(self, workload: Workload) -> Measurement:
        data = workload.events(self.form) if self.form else workload.arrays
        return _train_in_memory(workload, "pytorch.recommenders", self.model, data.train, data.test)


@dataclass(frozen=True)
class PyTorchTraining:
    """The training loop alone, written by hand, with ids encoded and in memory."""

    model: str

    @property
    def name(self) -> str:
        return f"PyTorch {version('torch')}, hand-tuned"

    def weights_file(self, workload: Workload) -> Path:
        """Exists once this has been measured."""
        return workload.folder / f"{self.model}.pt"

    def measure(self, workload: Workload) -> Measurement:
        _check_hand_written_steps()
        data, out = workload.arrays, f"--out={self.weights_file(workload)}"
        return _train_in_memory(workload, "pytorch.train", self.model, data.train, data.test, out)


@cache
def _check_hand_written_steps() -> None:
    run_worker("pytorch.check")


@dataclass(frozen=True)
class OrdinaryPyTorchTraining:
    """The loop alone, with autograd. It is slow, so it has the first rows only, and no AUC."""

    model: str

    @property
    def name(self) -> str:
        return f"PyTorch {version('torch')}, ordinary"

    def measure(self, workload: Workload) -> Measurement:
        arguments = (self.model, workload.arrays.train, f"--rows={ORDINARY_ROWS}")
        return _train_in_memory(workload, "pytorch.ordinary", *arguments)


@dataclass(frozen=True)
class TorchRecTraining:
    """DLRM's training loop alone, with ids encoded and in memory."""

    seed: int = 1

    @property
    def name(self) -> str:
        return f"TorchRec {version('torchrec')}"

    def measure(self, workload: Workload) -> Measurement:
        data, seed = workload.arrays, f"--seed={self.seed}"
        return _train_in_memory(workload, "pytorch.torchrec_dlrm", data.train, data.test, seed)


class OnEachSeed:
    """Each run has the next seed, for a model whose AUC varies with it by more than is allowed."""

    def __init__(self, contender: HedgerowTraining | TorchRecTraining) -> None:
        self._contender, self._seeds = contender, count(1)

    @property
    def name(self) -> str:
        return self._contender.name

    def measure(self, workload: Workload) -> Measurement:
        return replace(self._contender, seed=next(self._seeds)).measure(workload)


def _train_in_memory(workload: Workload, worker: str, *arguments: object) -> Measurement:
    settings = (f"--batch_size={workload.batch_size}", f"--threads={workload.threads}")
    return Measurement.self_timed(run_worker(worker, *arguments, *settings))
