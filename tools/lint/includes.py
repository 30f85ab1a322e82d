"""Checks that includes point one way, and that libraries and printing stay where they belong."""

import itertools
import re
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
# These only parse, call a job and print, so they include nothing that lies behind the jobs.
FRONT_ENDS = ("tools/cli/", "tools/serve/", "tools/python/")
BEHIND_JOBS = ("executor/", "data/", "operators/")
# Where a library may be included at all.
CONFINED = {
    "gflags/": ("tools/", "benchmarks/"),
    "oneapi/": ("kernels/cpu/parallel_tbb.cc",),
    "tbb/": ("kernels/cpu/parallel_tbb.cc",),
}
# What no header of an operator may bring in: each would add seconds to every operator's compile.
HEAVY = ("google/protobuf/", "proto/", "glog/", "oneapi/", "tbb/")
OPERATOR_HEADER = "framework/operator.h"
PRINTING = re.compile(r"\bstd::(cout|cerr|clog)\b|\b(printf|puts|perror)\(|\bstd(out|err)\b")
# A rank that aborts the whole MPI job cannot throw to its caller, so it prints the reason itself.
MAY_PRINT = ("framework/mpi/",)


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
    if include.file.startswith(FRONT_ENDS) and include.target.startswith(BEHIND_JOBS):
        yield f"a front end calls jobs/, and includes none of {', '.join(BEHIND_JOBS)}"
    beside = str(PurePosixPath(include.file).parent / include.target)
    if sources.has(beside) and not sources.has(include.target):
        yield "name the file by its path from the top of the tree"
    for library, homes in CONFINED.items():
        if include.target.startswith(library) and not include.file.startswith(homes):
            yield f"only {' and '.join(homes)} may include it"


def _folder(file: str) -> str:
    return file.rpartition("/")[0]


def _cycle(sources: Sources, first: Include) -> list[Include]:
    """The fewest includes that start with `first` and lead back to its folder, if any do."""
    home = _folder(first.file)
    paths = [[first]]
    seen = {_folder(first.target)}
    for path in paths:
        for folder, include in sources.arrows(_folder(path[-1].target)).items():
            if folder == home:
                return [*path, include]
            # An include that points to a later layer is reported as such, and not as a cycle.
            if folder not in seen and _layer(folder) == _layer(home):
                seen.add(folder)
                paths.append([*path, include])
    return []


def _cycles(sources: Sources, file: str) -> Iterator[str]:
    for include in sources.includes(file):
        folder = _folder(include.target)
        if folder == _folder(file) or _layer(folder) != _layer(file):
            continue
        # Each cycle is worded alike from wherever it is found, so that it is reported once.
        if sources.has(include.target) and (cycle := _cycle(sources, include)):
            folders = [_folder(arrow.file) for arrow in cycle]
            start = folders.index(min(folders))
            folders = folders[start:] + folders[: start + 1]
            arrows = (sources.arrows(a)[b] for a, b in itertools.pairwise(folders))
            lines = (f"\n  {arrow.file}:{arrow.line}: {arrow.target}" for arrow in arrows)
            yield f"folders include each other: {' -> '.join(folders)}{''.join(lines)}"


def _printing(sources: Sources, file: str) -> Iterator[str]:
    layer = _layer(file)
    if layer is None or layer > LAYERS.index("hedgerow") or file.startswith(MAY_PRINT):
        return
    for number, line in enumerate(sources.text(file).splitlines(), start=1):
        code = re.sub(r'"(\\.|[^"\\])*"|//.*', "", line)
        if match := PRINTING.search(code):
            yield f"{file}:{number}: {match[0].rstrip('(')}: the library leaves printing to tools/"


def findings(sources: Sources, file: str) -> Iterator[str]:
    for include in sources.includes(file):
        for fault in _faults(sources, include):
            yield f"{file}:{include.line}: {include.target}: {fault}"
    yield from _cycles(sources, file)
    yield from _printing(sources, file)
    if file != OPERATOR_HEADER and not file.startswith("operators/"):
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
