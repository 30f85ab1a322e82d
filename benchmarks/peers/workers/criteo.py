"""Reads a raw Criteo log."""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path

COUNT_FIELDS = 13
ID_FIELDS = 26


def read_examples(path: Path) -> Iterator[tuple[int, list[float], list[str]]]:
    """Yields the label, log1p of the counts (0 if empty or negative), and the id cells."""
    with path.open() as lines:
        for line in lines:
            label, *cells = line.rstrip("\n").split("\t")
            yield int(label), list(map(_log_count, cells[:COUNT_FIELDS])), cells[COUNT_FIELDS:]


@cache
def _log_count(cell: str) -> float:
    return math.log1p(max(0, int(cell or 0)))
