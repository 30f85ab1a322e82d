"""Times one shuffled epoch of models/lenet_5.pbtxt, the loop alone, and tests it.

The step is written by hand, in channels-last order, where oneDNN convolves and pools fastest.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from peers.lenet_settings import BATCH_SIZE, DROPOUT, L2, LEARNING_RATE, MOMENTUM, SMOOTHING
from peers.workers.pytorch.dense import product
from peers.workers.pytorch.runtime import set_up
from peers.workers.pytorch.train import WARM_UP_BATCHES

CLASSES = 10
HALVES = ([2, 2], [2, 2], [0, 0], [1, 1], False)  # Size, stride, padding, dilation, ceil mode.
PLAIN = ([1, 1], [0, 0], [1, 1], False, [0, 0], 1)  # No stride, padding, dilation or groups.

aten = torch.ops.aten


def read_bytes(path: Path, header: int) -> Tensor:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return torch.from_numpy(np.frombuffer(data, np.uint8, offset=header).copy())


def read_mnist(images: Path) -> tuple[Tensor, Tensor]:
    labels = images.with_name(images.name.replace("images", "labels").replace("idx3", "idx1"))
    return read_bytes(images, 16).view(-1, 28, 28, 1) / 255, read_bytes(labels, 8).long()


def xavier(*shape: int) -> Tensor:
    return torch.nn.init.xavier_uniform_(torch.empty(shape))


class ConvPool:
    """A convolution by 5 x 5 and maximum pooling by 2 x 2."""

    def __init__(self, channels: int, filters: int) -> None:
        self.weight = xavier(filters, channels, 5, 5).to(memory_format=torch.channels_last)
        self.bias = torch.zeros(filters)

    def forward(self, images: Tensor) -> Tensor:
        self._images = images
        self._maps = aten.convolution(images, self.weight, self.bias, *PLAIN)
        pooled, self._maxima = aten.max_pool2d_with_indices(self._maps, *HALVES)
        return pooled

    def backward(self, gradient: Tensor, to_images: bool) -> tuple[Tensor, Tensor, Tensor]:
        """The gradients of the images, if wanted, of the weight and of the bias."""
        maps = aten.max_pool2d_with_indices_backward(gradient, self._maps, *HALVES, self._maxima)
        images, weight, _ = aten.convolution_backward(
            maps, self._images, self.weight, None, *PLAIN, [to_images, True, False]
        )
        # Pooling only moves gradients, so the bias's is summed where they are fewer.
        return images, weight, gradient.sum((0, 2, 3))


def drop(values: Tensor) -> Tensor:
    return values.mul_(torch.rand_like(values).ge_(DROPOUT).mul_(1 / (1 - DROPOUT)))


def through_relu_and_dropout(gradient: Tensor, outputs: Tensor) -> Tensor:
    return aten.threshold_backward(gradient, outputs, 0).mul_(1 / (1 - DROPOUT))


class LeNet5:
    def __init__(self) -> None:
        self._first, self._second = ConvPool(1, 20), ConvPool(20, 50)
        self._hidden = [xavier(500, 800), torch.zeros(500)]
        self._output = [xavier(CLASSES, 500), torch.zeros(CLASSES)]
        self._parameters = [self._first.weight, self._first.bias]
        self._parameters += [self._second.weight, self._second.bias, *self._hidden, *self._output]
        self._velocities = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._targets = torch.eye(CLASSES) * (1 - SMOOTHING) + SMOOTHING / CLASSES

    def forward(self, images: Tensor, training: bool) -> Tensor:
        keep = drop if training else torch.detach
        self._maps = self._first.forward(images.permute(0, 3, 1, 2)).relu_()
        pooled = self._second.forward(self._maps).relu_()
        self._features = keep(pooled.permute(0, 2, 3, 1).flatten(1))
        self._units = keep(product(self._features, self._hidden[0].t(), self._hidden[1], True))
        return product(self._units, self._output[0].t(), self._output[1])

    def step(self, images: Tensor, labels: Tensor) -> None:
        logits = self.forward(images, True).softmax(1).sub_(self._targets[labels]).div_(len(labels))
        units = through_relu_and_dropout(product(logits, self._output[0]), self._units)
        features = through_relu_and_dropout(product(units, self._hidden[0]), self._features)
        maps, *second = self._second.backward(features.view(-1, 4, 4, 50).permute(0, 3, 1, 2), True)
        _, *first = self._first.backward(aten.threshold_backward(maps, self._maps, 0), False)
        hidden = [product(units.t(), self._features), units.sum(0)]
        output = [product(logits.t(), self._units), logits.sum(0)]
        torch._fused_sgd_(
            self._parameters,
            first + second + hidden + output,
            self._velocities,
            weight_decay=L2,
            momentum=MOMENTUM,
            lr=LEARNING_RATE,
            dampening=0,
            nesterov=False,
            maximize=False,
            is_first_step=False,
        )


def train(model: LeNet5, images: Tensor, labels: Tensor) -> None:
    for batch in torch.randperm(len(labels)).split(BATCH_SIZE):
        model.step(images.index_select(0, batch), labels[batch])


def evaluate(model: LeNet5, images: Tensor, labels: Tensor) -> float:
    logits = torch.cat([model.forward(batch, False) for batch in images.split(BATCH_SIZE)])
    return float((logits.argmax(1) == labels).double().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--threads", type=int, required=True)
    options = parser.parse_args()

    set_up(options.threads)
    with torch.inference_mode():
        images, labels = read_mnist(options.train)
        # A spare model pays for choosing and compiling kernels, the short last batch's too.
        few = WARM_UP_BATCHES * BATCH_SIZE + len(labels) % BATCH_SIZE
        train(LeNet5(), images[:few], labels[:few])

        torch.manual_seed(1)
        model = LeNet5()
        start = time.perf_counter()
        train(model, images, labels)
        seconds = time.perf_counter() - start
        accuracy = evaluate(model, *read_mnist(options.test))
    print(json.dumps({"examples": len(labels), "seconds": seconds, "accuracy": accuracy}))


if __name__ == "__main__":
    main()
