"""Streams a CSV file into Arrow's columns on one thread: FILE.csv."""

import json
import sys
import time

import pyarrow
from pyarrow import csv


def main() -> None:
    pyarrow.set_cpu_count(1)
    types = {f"I{i}": pyarrow.float32() for i in range(1, 14)}
    types |= {f"C{i}": pyarrow.string() for i in range(1, 27)}
    start = time.perf_counter()
    batches = csv.open_csv(
        sys.argv[1],
        read_options=csv.ReadOptions(use_threads=False),
        convert_options=csv.ConvertOptions(column_types=types),
    )
    rows = sum(batch.num_rows for batch in batches)
    print(json.dumps({"seconds": time.perf_counter() - start, "examples": rows}))


if __name__ == "__main__":
    main()
