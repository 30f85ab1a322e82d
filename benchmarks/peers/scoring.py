"""The two sides of scoring with DeepFM, each with the model that it trained."""

from importlib.metadata import version
from pathlib import Path

from peers.contenders import HedgerowTraining, Measurement, PyTorchTraining
from peers.process import read_through, run, run_worker
from peers.workload import Workload

COPIES = 5  # Of the test rows, which makes as many as there are training rows.


class HedgerowScoring:
    """The whole process: loading a serving export, reading text and printing to a file."""

    name = "Hedgerow"

    def measure(self, workload: Workload) -> Measurement:
        export, predictions = workload.folder / "deepfm.serving", workload.folder / "predictions"
        if not export.exists():
            model = HedgerowTraining("deepfm").saved_model(workload)
            run(workload.hedgerow, "export", model.path, f"--out={export}")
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


class PyTorchScoring:
    """The forward passes alone, with the model loaded, and ids encoded and in memory."""

    @property
    def name(self) -> str:
        return f"PyTorch {version('torch')}, in memory"

    def measure(self, workload: Workload) -> Measurement:
        training = PyTorchTraining("deepfm")
        weights = training.weights_file(workload)
        if not weights.exists():
            training.measure(workload)
        flags = (f"--copies={COPIES}", f"--threads={workload.threads}")
        return Measurement.self_timed(
            run_worker("pytorch.score", weights, workload.arrays.test, *flags)
        )
