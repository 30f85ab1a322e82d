"""Makes up a log of events: ROWS TEST_ROWS FOLDER.

A user favours one genre of items, which their history shows. The folder gets train and test files
as events.csv and events.npz, and as clicks.csv and clicks.npz, whose training rows are all clicks.
"""

import sys
from pathlib import Path

import numpy as np

USERS, ITEMS, GENRES = 50_000, 20_000, 20
HISTORY = 20
CONTEXT_SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000)

Events = dict[str, np.ndarray]


def draw(rows: int, random: np.random.Generator, own_genre: float) -> Events:
    """That share of the items is drawn from the user's genre. Low numbers are the popular ones."""

    def skewed(count: int, *shape: int) -> np.ndarray:
        return (count * random.random(shape) ** 3).astype(np.int64)

    def items(share: float, length: int) -> np.ndarray:
        own = random.random((rows, length)) < share
        genres = np.where(own, user[:, None] % GENRES, random.integers(GENRES, size=own.shape))
        return skewed(ITEMS // GENRES, rows, length) * GENRES + genres

    user = skewed(USERS, rows)
    item = items(own_genre, 1)[:, 0]
    context = np.stack([skewed(size, rows) for size in CONTEXT_SIZES], axis=1)
    logit = 2 * (item % GENRES == user % GENRES) + np.sin(item) + np.sin(context).mean(axis=1) - 2
    click = random.logistic(size=rows) < logit
    purchase = click & (random.logistic(size=rows) < np.cos(item))
    labels = np.stack([click, purchase], axis=1).astype(np.float32)
    history = items(0.7, HISTORY)
    return {"labels": labels, "user": user, "item": item, "history": history, "context": context}


def write(events: Events, stem: Path, *, whole: bool) -> None:
    np.savez(f"{stem}.npz", **events)
    contexts = [f"context{i}" for i in range(len(CONTEXT_SIZES))]
    header = ["click", "user", "item", *(["purchase", "history", *contexts] if whole else [])]
    with Path(f"{stem}.csv").open("w") as out:
        out.write(",".join(header) + "\n")
        for (click, purchase), user, item, history, context in zip(*events.values(), strict=True):
            cells = [f"{click:.0f}", f"u{user}", f"i{item}"]
            if whole:
                cells += [f"{purchase:.0f}", "|".join(f"i{seen}" for seen in history.tolist())]
                cells += [f"c{value}" for value in context.tolist()]
            out.write(",".join(cells) + "\n")


def main() -> None:
    rows, test_rows, folder = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    random = np.random.default_rng(1)
    test = draw(test_rows, random, 0.3)
    write(test, folder / "test.events", whole=True)
    write(test, folder / "test.clicks", whole=False)
    write(draw(rows, random, 0.3), folder / "train.events", whole=True)
    clicks = draw(rows, random, 0.7)
    clicks["labels"][:] = 1
    write(clicks, folder / "train.clicks", whole=False)


if __name__ == "__main__":
    main()
