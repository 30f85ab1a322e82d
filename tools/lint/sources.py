"""The C++ files of a tree and what they include."""

import re
from dataclasses import dataclass
from pathlib import Path

_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


@dataclass(frozen=True)
class Include:
    file: str
    line: int
    target: str


class Sources:
    """Files are named by their paths from the root, as includes name them."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._texts: dict[str, str] = {}
        self._includes: dict[str, list[Include]] = {}
        self._arrows: dict[str, dict[str, Include]] = {}

    def has(self, file: str) -> bool:
        return (self.root / file).is_file()

    def text(self, file: str) -> str:
        if file not in self._texts:
            self._texts[file] = (self.root / file).read_text(encoding="utf-8")
        return self._texts[file]

    def includes(self, file: str) -> list[Include]:
        if file not in self._includes:
            lines = enumerate(self.text(file).splitlines(), start=1)
            self._includes[file] = [
                Include(file, number, match[1])
                for number, line in lines
                if (match := _INCLUDE.match(line))
            ]
        return self._includes[file]

    def closure(self, file: str) -> list[str]:
        """The file and all files of the tree that it includes, directly or not."""
        found = [file]
        for current in found:
            for include in self.includes(current):
                if include.target not in found and self.has(include.target):
                    found.append(include.target)
        return found

    def arrows(self, folder: str) -> dict[str, Include]:
        """The other folders that this folder's own files include, each with the first include."""
        if folder not in self._arrows:
            arrows = self._arrows[folder] = {}
            for path in sorted((self.root / folder).iterdir()):
                if path.suffix in (".h", ".cc", ".cu"):
                    for include in self.includes(str(path.relative_to(self.root))):
                        other = include.target.rpartition("/")[0]
                        if other != folder and self.has(include.target):
                            arrows.setdefault(other, include)
        return self._arrows[folder]
