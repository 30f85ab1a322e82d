"""A model's parameters as PyTorch leaves, and the layers that the papers have in common."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from checks.parity.batches import Bag, Batch, Columns


class Parameters:
    """In double precision, from what `hedgerow run` prints of them."""

    def __init__(self, fetched: dict[str, Any]) -> None:
        self.leaves: dict[str, Tensor] = {}
        self._row_of: dict[str, dict[int, int]] = {}
        for name, value in fetched.items():
            if isinstance(value, dict):
                self._row_of[name] = {key: row for row, key in enumerate(value["keys"])}
            numbers = value["values"] if isinstance(value, dict) else value
            self.leaves[name] = torch.tensor(numbers, dtype=torch.float64, requires_grad=True)

    def __getitem__(self, name: str) -> Tensor:
        return self.leaves[name]

    def dense_gradient(self, name: str, fetched: Any) -> Tensor:
        """A gradient that Hedgerow printed, laid out like the leaf."""
        if not isinstance(fetched, dict):
            return torch.tensor(fetched, dtype=torch.float64)
        rows = torch.tensor([self._row_of[name][key] for key in fetched["keys"]])
        values = torch.tensor(fetched["values"], dtype=torch.float64)
        return torch.zeros_like(self[name]).index_add(0, rows, values)

    def rows(self, table: str, bag: Bag) -> Tensor:
        """[keys, width]: each key's row times its value."""
        index = torch.tensor([self._row_of[table][key] for key, _ in bag], dtype=torch.long)
        values = torch.tensor([value for _, value in bag], dtype=torch.float64)
        return self[table][index] * values[:, None]

    def features(self, table: str, columns: Columns) -> list[Tensor]:
        """For each example, the rows of all of its keys."""
        return [self.rows(table, [key for bag in bags for key in bag]) for bags in columns.bags]

    def fields(self, table: str, columns: Columns) -> Tensor:
        """[examples, fields, width]: the sum of each field's rows."""
        return torch.stack(
            [torch.stack([self.rows(table, bag).sum(0) for bag in bags]) for bags in columns.bags]
        )

    def side_by_side(self, table: str, columns: Columns) -> Tensor:
        return torch.cat([self.fields(table, columns).flatten(1), columns.numbers], dim=1)

    def linear(self, name: str, x: Tensor) -> Tensor:
        return x @ self[f"{name}.w"] + self[f"{name}.b"]

    def numbered(self, stem: str, suffix: str = ".w") -> list[str]:
        """STEM1, STEM2 and so on, as far as there is such a parameter."""
        names: list[str] = []
        while f"{stem}{len(names) + 1}{suffix}" in self.leaves:
            names.append(f"{stem}{len(names) + 1}")
        return names

    def relu_network(self, stem: str, x: Tensor) -> Tensor:
        for name in self.numbered(stem):
            x = functional.relu(self.linear(name, x))
        return x

    def prelu_layer(self, name: str, x: Tensor) -> Tensor:
        return functional.prelu(self.linear(name, x), self[f"{name}.alpha"])


def sum_of_pairs(vectors: Tensor) -> Tensor:
    """Of the dot products of [..., count, width]."""
    return (vectors @ vectors.mT).triu(1).sum((-2, -1))


def click_loss(logits: Tensor, batch: Batch) -> Tensor:
    return functional.binary_cross_entropy_with_logits(
        logits, batch.label, weight=batch.weight, reduction="sum"
    )
