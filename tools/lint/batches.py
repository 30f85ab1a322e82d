"""Groups files into translation units. clang-tidy spends most of its time in the standard
library and GoogleTest, so a unit of many files costs little more than a unit of one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from lint.sources import Sources

MAX_SOURCES = 24
# Arrow declares classes with the names of ours, which clang-tidy takes for mistakes.
_WITH_ARROW = ("tools/parquet/", "tests/parquet_writer/")

# Formatted code starts a declaration of namespace scope in the first column.
_DECLARATION = re.compile(
    r"^(?:(?:struct|class|enum class|enum|concept) (\w+)|\w[^(={\n]*[ *&](\w+)(?:\(| =|\{|\[))",
    re.MULTILINE,
)


def declared_names(text: str) -> set[str]:
    """A guess. A name that it misses costs time, not correctness: see tidy.check."""
    return {match[1] or match[2] for match in _DECLARATION.finditer(text)}


@dataclass
class _Batch:
    folder: str
    files: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    sources: int = 0


def make_batches(sources: Sources, files: Iterable[str]) -> list[list[str]]:
    """Keeps top-level folders apart, and sources that declare the same name."""
    batches: list[_Batch] = []
    for file in sorted(files):
        folder = "arrow" if file.startswith(_WITH_ARROW) else file.partition("/")[0]
        is_source = file.endswith((".cc", ".cu"))
        names = declared_names(sources.text(file)) if is_source else set()
        for batch in batches:
            if batch.folder == folder and batch.sources < MAX_SOURCES and not batch.names & names:
                break
        else:
            batch = _Batch(folder)
            batches.append(batch)
        batch.files.append(file)
        batch.names |= names
        batch.sources += is_source
    return [batch.files for batch in batches]
