"""Checks that includes point one way, and that heavy libraries stay where they belong."""

import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from lint.sources import Include, Sources

# A file may include its own layer and those before it.
LAYERS = (
    "proto",
    "kernels",
    "framework",
    "operators",
    "data",
    "executor",
    "jobs",
    "hedgerow",
    "tools",
    "benchmarks",
    "tests",
)
# Where a library may be included at all.
CONFINED = {
    "gflags/": "tools/",
    "oneapi/": "kernels/cpu/parallel_tbb.cc",
    "tbb/": "kernels/cpu/parallel_tbb.cc",
}
# What no header of an operator may bring in: each would add seconds to every operator's compile.
HEAVY = ("google/protobuf/", "proto/", "glog/", "oneapi/", "tbb/")
OPERATOR_HEADER = "framework/operator.h"


def _layer(file: str) -> int | None:
    folder = file.partition("/")[0]
    return LAYERS.index(folder) if folder in LAYERS else None


def _faults(sources: Sources, include: Include) -> Iterator[str]:
    # A file outside the layers, such as an example, is a user of the library.
    own = _layer(include.file)
    limit = LAYERS.index("hedgerow") if own is None else own
    other = _layer(include.target)
    if other is not None and other > limit:
        yield f"includes point only to the left in {' < '.join(LAYERS)}"
    beside = str(PurePosixPath(include.file).parent / include.target)
    if sources.has(beside) and not sources.has(include.target):
        yield "name the file by its path from the top of the tree"
    for library, home in CONFINED.items():
        if include.target.startswith(library) and not include.file.startswith(home):
            yield f"only {home} may include it"


def _is_operator(file: str) -> bool:
    return file == OPERATOR_HEADER or file.startswith("operators/")


def findings(sources: Sources, file: str) -> Iterator[str]:
    for include in sources.includes(file):
        for fault in _faults(sources, include):
            yield f"{file}:{include.line}: {include.target}: {fault}"
    if not _is_operator(file):
        return
    for header in sources.closure(file):
        for include in sources.includes(header):
            if header.endswith(".h") and include.target.startswith(HEAVY):
                yield (
                    f"{header}:{include.line}: {include.target}: "
                    "operators include this header, so it may bring in no protobuf, glog or TBB"
                )


def main(files: list[str]) -> int:
    sources = Sources(Path.cwd())
    found = sorted({finding for file in files for finding in findings(sources, file)})
    for finding in found:
        print(finding)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
