"""Groups files into translation units. clang-tidy spends most of its time in the standard
library and GoogleTest, so a unit of many files costs little more than a unit of one."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from lint.sources import Sources

MAX_SOURCES = 64
# Arrow declares classes with the names of ours, which clang-tidy takes for mistakes.
_WITH_ARROW = ("tools/parquet/", "tests/parquet_writer/")

# Formatted code starts a declaration of namespace scope in the first column.
_DECLARATION = re.compile(
    r"^(?:(?:struct|class|enum class|enum|concept) (\w+)\b(?!;)"
    r"|\w[^(={\n]*[ *&](\w+)(?:\(| =|\{|\[))",
    re.MULTILINE,
)
_DEFINITION = re.compile(
    r"^(?:(?:struct|class|enum class|enum|concept|using) (\w+) [{:=f]|\w[^(={\n]*[ *&](\w+) =)",
    re.MULTILINE,
)
_NAMESPACE = re.compile(r"^namespace ([\w:]+) \{", re.MULTILINE)


def declared_names(file: str, text: str) -> set[str]:
    """The names that may clash with another file's: all of a source's, and a header's types and
    constants. It is a guess. A name that it misses costs time, not correctness: see tidy.check."""
    pattern = _DEFINITION if file.endswith(".h") else _DECLARATION
    namespace = match[1] if (match := _NAMESPACE.search(text)) else ""
    names = {match[1] or match[2] for match in pattern.finditer(text)}
    return {name if name == "main" else f"{namespace}::{name}" for name in names}


@dataclass
class _Batch:
    folder: str
    files: list[str] = field(default_factory=list)
    # The file that declares each name, among these files and all that they include.
    homes: dict[str, str] = field(default_factory=dict)
    sources: int = 0

    def can_take(self, homes: dict[str, str]) -> bool:
        clashes = (self.homes.get(name, home) != home for name, home in homes.items())
        return self.sources < MAX_SOURCES and not any(clashes)


def _folder_of(file: str) -> str:
    """The helpers of one folder of tests may hide names that another takes from the library."""
    if file.startswith(_WITH_ARROW):
        return "arrow"
    return "/".join(file.split("/")[:-1][: 2 if file.startswith("tests/") else 1])


def make_batches(sources: Sources, files: Iterable[str]) -> list[list[str]]:
    """Keeps folders apart, and files that would declare one name in two places."""
    names_in = functools.cache(lambda file: declared_names(file, sources.text(file)))
    batches: list[_Batch] = []
    for file in sorted(files):
        folder = _folder_of(file)
        homes = {name: home for home in sources.closure(file) for name in names_in(home)}
        for batch in batches:
            if batch.folder == folder and batch.can_take(homes):
                break
        else:
            batch = _Batch(folder)
            batches.append(batch)
        batch.files.append(file)
        batch.homes |= homes
        batch.sources += not file.endswith(".h")
    return [batch.files for batch in batches]
