"""The ratings of MovieLens's ml-latest-small, and files made from them."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from checks.product import DATA

MOVIELENS = DATA / "movielens"


class Rating(NamedTuple):
    user: int
    item: int
    stars: float
    time: int


def read_ratings() -> list[Rating]:
    with (MOVIELENS / "ratings.csv").open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    return [Rating(int(user), int(item), float(stars), int(t)) for user, item, stars, t in rows]


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
