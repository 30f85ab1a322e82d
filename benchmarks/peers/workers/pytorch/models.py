"""The three models.

forward() returns logits of shape [examples, 1]. update() takes the gradient of the summed loss
by the last forward()'s logits, and steps every parameter.
"""

import torch
from torch import Tensor

from peers.workers.criteo import COUNT_FIELDS, ID_FIELDS
from peers.workers.pytorch.dense import Linear, Perceptron
from peers.workers.pytorch.sparse import AdagradTable, BatchIds, Table

WIDTH = 16
HIDDEN_SIZES = [400, 400, 400]
LINEAR_LEARNING_RATE = 0.01
DEEP_LEARNING_RATE = 0.001


class LogisticRegression:
    def __init__(self, table_rows: int) -> None:
        self.weights = AdagradTable(table_rows, 1)
        self.linear = Linear(COUNT_FIELDS, LINEAR_LEARNING_RATE)

    def forward(self, ids: BatchIds, counts: Tensor) -> Tensor:
        return self.weights.pool(ids).add_(self.linear.forward(counts))

    def update(self, ids: BatchIds, gradient: Tensor) -> None:
        self.weights.update(ids, self.weights.read(ids), ids.sum_over_examples(gradient))
        self.linear.update(gradient)


class FactorizationMachine:
    """Never forms a tensor of [examples, fields, width].

    With s the sum of an example's vectors, its logit is |s|^2 / 2 plus each id's own term,
    w - |v|^2 / 2, which is kept in a table. The gradient by a vector v is s - v.
    """

    def __init__(self, table_rows: int) -> None:
        self.weights = AdagradTable(table_rows, 1)
        self.vectors = AdagradTable(table_rows, WIDTH)
        self.linear = Linear(COUNT_FIELDS, LINEAR_LEARNING_RATE)
        self._own_terms = Table(table_rows, 1, 0)
        self._own_terms.tensor.copy_(_add_half_norm(self.weights.tensor, self.vectors.tensor, -1))

    def forward(self, ids: BatchIds, counts: Tensor) -> Tensor:
        self._sums = self.vectors.pool(ids)
        first_order = self._own_terms.pool(ids).add_(self.linear.forward(counts))
        return _add_half_norm(first_order, self._sums, 1)

    def update(self, ids: BatchIds, gradient: Tensor) -> None:
        self._update(ids, gradient, ids.sum_over_examples(self._sums * gradient))

    def _update(self, ids: BatchIds, gradient: Tensor, vector_gradient: Tensor) -> None:
        """`vector_gradient` lacks only the share of the ids' own terms."""
        weights, vectors = self.weights.read(ids), self.vectors.read(ids)
        weight_gradient = ids.sum_over_examples(gradient)
        vector_gradient.addcmul_(vectors, weight_gradient, value=-1)
        self.weights.update(ids, weights, weight_gradient)
        self.vectors.update(ids, vectors, vector_gradient)
        self._own_terms.write(ids, _add_half_norm(weights, vectors, -1))
        self.linear.update(gradient)


class DeepFactorizationMachine(FactorizationMachine):
    def __init__(self, table_rows: int) -> None:
        super().__init__(table_rows)
        inputs = ID_FIELDS * WIDTH + COUNT_FIELDS
        self.deep = Perceptron([inputs, *HIDDEN_SIZES, 1], DEEP_LEARNING_RATE)

    def forward(self, ids: BatchIds, counts: Tensor) -> Tensor:
        logits = super().forward(ids, counts)
        vectors = self.vectors.tensor.index_select(0, ids.all.view(-1)).view(len(counts), -1)
        return logits.add_(self.deep.forward(torch.cat([vectors, counts], dim=1)))

    def update(self, ids: BatchIds, gradient: Tensor) -> None:
        by_cell = self.deep.update(gradient, ID_FIELDS * WIDTH).view(-1, ID_FIELDS, WIDTH)
        by_cell += (self._sums * gradient).unsqueeze(1)
        self._update(ids, gradient, ids.sum_over_cells(by_cell.view(-1, WIDTH)))


def _add_half_norm(column: Tensor, rows: Tensor, sign: int) -> Tensor:
    """column + sign * |row|^2 / 2 for each row."""
    norms = torch.linalg.vector_norm(rows, dim=1, keepdim=True)
    return column.addcmul(norms, norms, value=sign / 2)


Model = LogisticRegression | FactorizationMachine
MODELS: dict[str, type[Model]] = {
    "lr": LogisticRegression,
    "fm": FactorizationMachine,
    "deepfm": DeepFactorizationMachine,
}
Parameters = tuple[list[Tensor], list[Tensor], list[Tensor]]


def parameters_of(model: Model) -> Parameters:
    """The tables, the linear layer, and the deep layers' weights and biases in turn."""
    tables = [model.weights.tensor]
    deep: list[Tensor] = []
    if isinstance(model, FactorizationMachine):
        tables.append(model.vectors.tensor)
    if isinstance(model, DeepFactorizationMachine):
        for layer in zip(model.deep.weights, model.deep.biases, strict=True):
            deep += layer
    return tables, [model.linear.weight, model.linear.bias], deep
