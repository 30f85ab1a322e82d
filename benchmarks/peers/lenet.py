"""The two sides of the LeNet-5 comparison: one shuffled epoch of MNIST."""

from importlib.metadata import version

from peers.contenders import Measurement
from peers.lenet_settings import BATCH_SIZE, DROPOUT, L2, LEARNING_RATE, MOMENTUM, SMOOTHING
from peers.process import run, run_worker
from peers.workload import REPOSITORY, Workload

OPTIMIZER = f'{{type: "sgd" learning_rate: {LEARNING_RATE} momentum: {MOMENTUM} l2: {L2}}}'


class HedgerowLeNet:
    """The whole process, from the IDX files to a saved model."""

    name = "Hedgerow"

    def measure(self, workload: Workload) -> Measurement:
        model = workload.folder / "lenet_5.model"
        training = run(
            workload.hedgerow,
            "train",
            REPOSITORY / "models" / "lenet_5.pbtxt",
            f"--train={workload.mnist.train}",
            f"--out={model}",
            f"--batch_size={BATCH_SIZE}",
            f"--threads={workload.threads}",
            f"--set=train.optimizer={OPTIMIZER}",
            f"--set=drop1.rate={DROPOUT}",
            f"--set=drop2.rate={DROPOUT}",
            f"--set=loss.label_smoothing={SMOOTHING}",
            "--json",
        )
        evaluation = run(
            workload.hedgerow, "eval", model, f"--data={workload.mnist.test}", "--json"
        )
        return Measurement(
            rate=training.result()["examples"] / training.seconds,
            accuracy=evaluation.result()["accuracy"],
            peak_megabytes=training.peak_megabytes,
        )


class PyTorchLeNet:
    """The training loop alone, with the images in memory."""

    @property
    def name(self) -> str:
        return f"PyTorch {version('torch')}, in memory"

    def measure(self, workload: Workload) -> Measurement:
        data, threads = workload.mnist, f"--threads={workload.threads}"
        result = run_worker("pytorch.lenet", data.train, data.test, threads).result()
        return Measurement(result["examples"] / result["seconds"], accuracy=result["accuracy"])
