"""Programs: what a model computes and how it learns."""

import pathlib
from typing import Any

from hedgerow import _native
from hedgerow._errors import InputError
from hedgerow._values import Overrides, Path, assignments, path_text


def load_plugin(path: Path) -> None:
    """Loads a library of operators, optimizers or hooks, while no other thread uses Hedgerow."""
    _native.load_plugin(path_text(path))


class Program:
    """A program, which never changes. Get one from `load`, `parse` or a `ProgramBuilder`."""

    def __init__(self, native: _native.Program) -> None:
        self._native = native

    @staticmethod
    def load(name_or_path: Path, overrides: Overrides | None = None) -> "Program":
        """Reads a .pbtxt or .pb file, or a shipped model such as "fm"."""
        return Program(_native.Program.load(path_text(name_or_path), assignments(overrides)))

    @staticmethod
    def parse(text: str, overrides: Overrides | None = None) -> "Program":
        """Reads the text of a .pbtxt file."""
        return Program(_native.Program.parse(text, assignments(overrides)))

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def text(self) -> str:
        """What `parse` reads back."""
        return self._native.text()

    def save(self, path: Path) -> None:
        """Writes a .pbtxt file."""
        if path_text(path).endswith(".pb"):
            raise InputError(f"{path}: a program is saved as text, so call it .pbtxt")
        pathlib.Path(path).write_text(self.text, encoding="utf-8")

    def __reduce__(self) -> tuple[Any, ...]:
        return Program.parse, (self.text,)

    def __repr__(self) -> str:
        return f"<hedgerow.Program {self.name!r}>"


def native_program(program: Program | Path, overrides: Overrides | None) -> _native.Program:
    if not isinstance(program, Program):
        return Program.load(program, overrides)._native
    return (Program.parse(program.text, overrides) if overrides else program)._native
