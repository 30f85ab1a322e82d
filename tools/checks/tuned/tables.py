"""Tables of categorical user, item and context columns, from MovieLens with sampled negatives.

Every rating is a positive. A negative keeps its user and time, and has a film that the user never
rated. The rows are shuffled and split 7:2:1 into train.csv, valid.csv and test.csv.
"""

import csv
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from checks.movielens import MOVIELENS, Rating, read_ratings, write_csv


@dataclass(frozen=True)
class Recipe:
    columns: str
    negatives: int
    # Negatives are drawn in proportion to a film's number of ratings to this power.
    popularity_power: float = 0
    # Keeps one user in this many.
    user_stride: int = 1
    # Users come back to a few favourite films, as they do to apps or songs.
    repeats: bool = False


RECIPES = {
    "main": Recipe("user item genre year hour weekday", 2),
    "narrow": Recipe("user item weekday", 1, popularity_power=0.75),
    "wide": Recipe("user item genre genres year decade hour weekday month when", 2, user_stride=2),
    "small": Recipe("user item genre hour", 2, user_stride=6),
    "large": Recipe("user item genres decade when", 4, popularity_power=0.5),
    "repeats": Recipe("user item genre hour weekday month when", 2, repeats=True),
}


def _read_films() -> dict[int, dict[str, str]]:
    films = {}
    with (MOVIELENS / "movies.csv").open(newline="", encoding="utf-8") as file:
        for item, title, genres in list(csv.reader(file))[1:]:
            year = (re.findall(r"\((\d{4})\)", title) or ["none"])[-1]
            films[int(item)] = {
                "item": item,
                "genre": genres.split("|")[0],
                "genres": genres.replace("|", "+"),
                "year": year,
                "decade": year[:3],
            }
    return films


def _context(rating: Rating) -> dict[str, str]:
    time = datetime.fromtimestamp(rating.time, UTC)
    cells = {"hour": time.hour, "weekday": time.weekday(), "month": time.month, "when": time.year}
    return {"user": str(rating.user)} | {name: str(cell) for name, cell in cells.items()}


def _with_repeats(ratings: list[Rating], draws: random.Random) -> list[Rating]:
    """Redraws each film from a quarter of its user's, of which the nth has the chance 1 / n."""
    by_user = defaultdict(list)
    for rating in ratings:
        by_user[rating.user].append(rating)
    redrawn: list[Rating] = []
    for own in by_user.values():
        favourites = draws.sample([r.item for r in own], len(own) // 4)
        chances = [1 / (n + 1) for n in range(len(favourites))]
        items = draws.choices(favourites, chances, k=len(own))
        redrawn += (r._replace(item=item) for r, item in zip(own, items, strict=True))
    return redrawn


def _examples(recipe: Recipe, draws: random.Random) -> list[list[str]]:
    films = _read_films()
    ratings = [r for r in read_ratings() if r.user % recipe.user_stride == 0]
    if recipe.repeats:
        ratings = _with_repeats(ratings, draws)
    counts: dict[int, int] = defaultdict(int)
    for rating in ratings:
        counts[rating.item] += 1
    items = sorted(counts)
    chances = list(accumulate(counts[item] ** recipe.popularity_power for item in items))
    rated = {(r.user, r.item) for r in ratings}
    examples = []
    for rating in ratings:
        shown = [rating.item]
        while len(shown) <= recipe.negatives:
            item = draws.choices(items, cum_weights=chances)[0]
            if (rating.user, item) not in rated:
                shown.append(item)
        context = _context(rating)
        for place, item in enumerate(shown):
            cells = context | films[item]
            examples.append([str(int(place == 0)), *(cells[c] for c in recipe.columns.split())])
    return examples


def build(name: str, folder: Path) -> None:
    recipe = RECIPES[name]
    draws = random.Random(1)
    examples = _examples(recipe, draws)
    draws.shuffle(examples)
    tenth = len(examples) // 10
    parts = {
        "train": examples[3 * tenth :],
        "valid": examples[tenth : 3 * tenth],
        "test": examples[:tenth],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for part, rows in parts.items():
        write_csv(folder / f"{part}.csv", ["label", *recipe.columns.split()], rows)
