"""Fully connected layers with hand-written gradients, trained by fused Adam."""

import statistics
import timeit
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

RACE_ROUNDS = 30

Product = Callable[[Tensor, Tensor, Tensor | None, bool], Tensor]


def _blas_product(left: Tensor, right: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    result = left @ right if bias is None else torch.addmm(bias, left, right)
    return result.relu_() if relu else result


def _onednn_product(left: Tensor, right: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    activation = "relu" if relu else "none"
    return torch.ops.mkldnn._linear_pointwise(left, right.t(), bias, activation, [], "")


def _race(left: Tensor, right: Tensor, bias: Tensor | None, relu: bool) -> Product:
    """The libraries take turns, so that a change in the machine's load falls on both."""
    if not torch.backends.mkldnn.is_available():
        return _blas_product
    times: dict[Product, list[float]] = {_blas_product: [], _onednn_product: []}
    for _ in range(RACE_ROUNDS):
        for library, seconds in times.items():
            seconds.append(timeit.timeit(partial(library, left, right, bias, relu), number=1))
    return min(times, key=lambda library: statistics.median(times[library]))


_fastest_by_layout: dict[object, Product] = {}


def product(left: Tensor, right: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """left @ right + bias, by the faster of PyTorch's BLAS and oneDNN.

    Which wins depends on the CPU and the layout, so the first call with each layout races them.
    """
    layout = (left.shape, left.stride(), right.shape, right.stride())
    if layout not in _fastest_by_layout:
        _fastest_by_layout[layout] = _race(left, right, bias, relu)
    return _fastest_by_layout[layout](left, right, bias, relu)


class Adam:
    """Calls the fused kernel directly: torch.optim's bookkeeping costs more than a small step."""

    def __init__(self, parameters: list[Tensor], learning_rate: float) -> None:
        self._parameters = parameters
        self._learning_rate = learning_rate
        self._means = [torch.zeros_like(parameter) for parameter in parameters]
        self._variances = [torch.zeros_like(parameter) for parameter in parameters]
        self._step = torch.zeros(())

    def update(self, gradients: list[Tensor]) -> None:
        self._step += 1
        torch._fused_adam_(
            self._parameters,
            gradients,
            self._means,
            self._variances,
            [],
            [self._step] * len(gradients),
            lr=self._learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=0,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )


class Linear:
    """One output, starting from zero."""

    def __init__(self, inputs: int, learning_rate: float) -> None:
        self.weight, self.bias = torch.zeros(inputs, 1), torch.zeros(1)
        self._adam = Adam([self.weight, self.bias], learning_rate)

    def forward(self, inputs: Tensor) -> Tensor:
        self._inputs = inputs
        return torch.addmm(self.bias, inputs, self.weight)

    def update(self, gradient: Tensor) -> None:
        self._adam.update([self._inputs.t() @ gradient, gradient.sum(0)])


class Perceptron:
    """Layers of the given sizes, inputs first, with ReLU between; initialised as nn.Linear is."""

    def __init__(self, sizes: list[int], learning_rate: float) -> None:
        layers = [torch.nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
        self.weights = [layer.weight.detach() for layer in layers]
        self.biases = [layer.bias.detach() for layer in layers]
        self._adam = Adam(self.weights + self.biases, learning_rate)

    def forward(self, values: Tensor) -> Tensor:
        self._inputs = []
        for weight, bias in zip(self.weights, self.biases, strict=True):
            self._inputs.append(values)
            values = product(values, weight.t(), bias, relu=weight is not self.weights[-1])
        return values

    def update(self, gradient: Tensor, leading_inputs: int) -> Tensor:
        """Takes a step, and returns the gradient of the first `leading_inputs` input columns."""
        weight_gradients: list[Tensor] = []
        bias_gradients: list[Tensor] = []
        for weight, inputs in zip(self.weights[::-1], self._inputs[::-1], strict=True):
            weight_gradients.insert(0, product(gradient.t(), inputs))
            bias_gradients.insert(0, gradient.sum(0))
            if weight is self.weights[0]:
                gradient = product(gradient, weight[:, :leading_inputs].contiguous())
            else:
                gradient = product(gradient, weight)
                torch.ops.aten.threshold_backward(gradient, inputs, 0, grad_input=gradient)
        self._adam.update(weight_gradients + bias_gradients)
        return gradient
