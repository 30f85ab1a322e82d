"""How each side of a comparison is run and timed."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Protocol

from peers.process import CommandError, Finished, run, run_worker
from peers.workload import REPOSITORY, Workload


@dataclass(frozen=True)
class Measurement:
    """One run. A figure that does not apply to the work is None."""

    rate: float
    rate_with_saving: float | None = None
    auc: float | None = None
    peak_megabytes: float | None = None
    accuracy: float | None = None


class Contender(Protocol):
    @property
    def name(self) -> str: ...

    def measure(self, workload: Workload) -> Measurement: ...


@dataclass(frozen=True)
class HedgerowTraining:
    """The whole process, from text: once without saving the model, and once with."""

    model: str
    name: str = "Hedgerow"

    def measure(self, workload: Workload) -> Measurement:
        saved_model = workload.folder / f"{self.model}.model"
        training = self.train(workload)
        saving = self.train(workload, f"--out={saved_model}")
        test = workload.criteo_text.test
        evaluation = run(workload.hedgerow, "eval", saved_model, f"--data={test}", "--json")
        return Measurement(
            rate=workload.rows / training.seconds,
            rate_with_saving=workload.rows / saving.seconds,
            auc=evaluation.result()["auc"],
            peak_megabytes=training.peak_megabytes,
        )

    def train(self, workload: Workload, *flags: str, copies: int = 1) -> Finished:
        """Trains on the log given `copies` times over."""
        finished = run(
            workload.hedgerow,
            "train",
            REPOSITORY / "models" / f"{self.model}.pbtxt",
            "--train=" + ",".join([str(workload.criteo_text.train)] * copies),
            f"--batch_size={workload.batch_size}",
            f"--threads={workload.threads}",
            "--json",
            *flags,
        )
        examples, expected = finished.result()["examples"], workload.rows * copies
        if examples != expected:
            raise CommandError(f"Hedgerow trained on {examples} examples, not {expected}")
        return finished


class VowpalWabbitTraining:
    """LR from text, with no cache. It always uses one thread to parse and one to learn."""

    @property
    def name(self) -> str:
        return f"Vowpal Wabbit {version('vowpalwabbit')}, from text"

    def measure(self, workload: Workload) -> Measurement:
        data = workload.vw_text
        return _self_timed(workload, run_worker("vowpal_wabbit", data.train, data.test))


@dataclass(frozen=True)
class PyTorchTraining:
    """The training loop alone, with ids encoded and in memory."""

    model: str

    @property
    def name(self) -> str:
        return f"PyTorch {version('torch')}, in memory"

    def measure(self, workload: Workload) -> Measurement:
        data = workload.arrays
        settings = (f"--batch_size={workload.batch_size}", f"--threads={workload.threads}")
        finished = run_worker("pytorch.train", self.model, data.train, data.test, *settings)
        return _self_timed(workload, finished)


def _self_timed(workload: Workload, finished: Finished) -> Measurement:
    """Peers hold their own stopwatch, so that they do not pay for starting Python."""
    result = finished.result()
    return Measurement(rate=workload.rows / result["seconds"], auc=result["auc"])
