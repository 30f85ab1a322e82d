"""Times Hedgerow beside its peers. Run it with `benchmarks/run.sh peers`.

The driver imports only the standard library, so that it stays small (see process.py). Whatever
needs NumPy or a peer lives in workers/ and runs in a process of its own.

To add a row to the table, write a Contender for each side and list them in comparisons.py.
"""
