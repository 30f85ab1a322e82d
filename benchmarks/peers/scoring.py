"""The two sides of scoring with DeepFM, each with the model that it trained."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from peers.contenders import HedgerowTraining, Measurement, PyTorchTraining
from peers.process import read_through, run, run_worker
from peers.workload import Workload

COPIES = 5  # Of the test rows, which makes as many as there are training rows.


@dataclass(frozen=True)
class HedgerowScoring:
    """The whole process: loading a serving export, reading text and printing to a file."""

    dense_precision: str = "fp32"
    name: str = "Hedgerow"

    def measure(self, workload: Workload) -> Measurement:
        export = workload.folder / f"deepfm.{self.dense_precision}"
        predictions = workload.folder / "predictions"
        if not export.exists():
            model = HedgerowTraining("deepfm").saved_model(workload)
            precision = f"--dense_precision={self.dense_precision}"
            run(workload.hedgerow, "export", model.path, f"--out={export}", precision)
        test = workload.criteo_text.test
        flags = ("--data=" + ",".join([str(test)] * COPIES), f"--threads={workload.threads}")
        for path in [test, *filter(Path.is_file, export.rglob("*"))]:
            read_through(path)
        scoring = run(workload.hedgerow, "predict", export, *flags, output=predictions)
        return Measurement(
            rate=workload.test_rows * COPIES / scoring.seconds,
            auc=run_worker("predictions_auc", test, COPIES, predictions).result()["auc"],
            peak_megabytes=scoring.peak_megabytes,
        )


@dataclass(frozen=True)
class PeerScoring:
    """The forward passes alone, with the model loaded, and ids encoded and in memory."""

    runtime: str

    @property
    def name(self) -> str:
        titles = {"torch": "PyTorch {}, in memory", "onnxruntime": "ONNX Runtime {}, INT8"}
        return titles[self.runtime].format(version(self.runtime))

    def measure(self, workload: Workload) -> Measurement:
        training = PyTorchTraining("deepfm")
        weights = training.weights_file(workload)
        if not weights.exists():
            training.measure(workload)
        flags = (f"--copies={COPIES}", f"--threads={workload.threads}")
        return Measurement.self_timed(
            run_worker("pytorch.score", self.runtime, weights, workload.arrays.test, *flags)
        )
