"""Random examples, as a feed for `hedgerow run` and as tensors."""

import json
import random
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor

EXAMPLES = 24
# What `run` expects without a data file.
FIELDS = 26
NUMBERS = 13
# So few that a batch repeats keys.
KEYS_A_FIELD = 5

Bag = list[tuple[int, float]]


@dataclass(frozen=True)
class Columns:
    """For each example its numbers, and for each of its fields some keys with their values."""

    numbers: Tensor
    bags: list[list[Bag]]

    def feed(self, prefix: str) -> dict[str, object]:
        bags = [bag for fields in self.bags for bag in fields]
        lod = [
            [0, *accumulate(len(fields) for fields in self.bags)],
            [0, *accumulate(len(bag) for bag in bags)],
        ]
        return {
            f"{prefix}numbers" if prefix else "counts": self.numbers.tolist(),
            f"{prefix}ids": {"data": [key for bag in bags for key, _ in bag], "lod": lod},
            f"{prefix or 'id_'}values": {
                "data": [[value] for bag in bags for _, value in bag],
                "lod": lod,
            },
        }


@dataclass(frozen=True)
class Batch:
    label: Tensor
    weight: Tensor
    columns: Columns
    user: Columns
    item: Columns
    history: Columns

    def feed_line(self, wanted: set[str]) -> str:
        feed = {"label": self.label.tolist(), "weight": self.weight.tolist()}
        feed |= self.columns.feed("") | self.user.feed("user_")
        feed |= self.item.feed("item_") | self.history.feed("history_")
        return json.dumps({name: value for name, value in feed.items() if name in wanted}) + "\n"


def random_batch(chance: random.Random, labels: int, ratings: bool) -> Batch:
    def matrix(width: int, choices: list[float]) -> Tensor:
        rows = [chance.choices(choices, k=width) for _ in range(EXAMPLES)]
        return torch.tensor(rows, dtype=torch.float64)

    def bag(field: int, sizes: list[int]) -> Bag:
        keys = range(field * KEYS_A_FIELD, (field + 1) * KEYS_A_FIELD)
        return [
            (chance.choice(keys), chance.randint(2, 12) / 8) for _ in range(chance.choice(sizes))
        ]

    def columns(numbers: int, fields: int, sizes: list[int]) -> Columns:
        bags = [[bag(field, sizes) for field in range(fields)] for _ in range(EXAMPLES)]
        return Columns(matrix(numbers, [step / 16 for step in range(-16, 32)]), bags)

    return Batch(
        label=matrix(labels, [0.5, 2, 3.5, 5] if ratings else [0, 1]),
        weight=matrix(labels, [0, 0.5, 1, 1, 3]),
        columns=columns(NUMBERS, FIELDS, [0, 1, 1, 1, 2, 3]),
        user=columns(1, 1, [1, 1, 2]),
        item=columns(1, 1, [1, 1, 1, 2]),
        history=columns(1, 1, [0, 1, 3, 6]),
    )
