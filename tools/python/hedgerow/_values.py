"""Python's values as the text that the library's options take."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from hedgerow._errors import InputError

Path: TypeAlias = str | os.PathLike[str]
# Columns by name or by number from 1. One string is read as on the command line: "a,b" or "I1-I13".
Names: TypeAlias = str | int | Iterable[str | int]
# The paths and values of --set, such as {"train.optimizer.learning_rate": 0.01}.
Overrides: TypeAlias = Mapping[str, object]


def path_text(path: Path) -> str:
    text = os.fspath(path)
    if "\0" in text:
        raise InputError(f"the path {text!r} holds a null character")
    return text


def scalar_text(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return path_text(value)
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def list_names(names: Names, separator: str = ",") -> list[str]:
    if isinstance(names, str):
        return [name.strip() for name in names.split(separator) if name.strip()]
    return [str(name) for name in names] if isinstance(names, Iterable) else [str(names)]


def _override_text(value: object) -> str:
    if isinstance(value, Sequence | np.ndarray) and not isinstance(value, str):
        return ",".join(map(_override_text, value))
    return "" if value is None else scalar_text(value)


def assignments(overrides: Overrides | None) -> list[str]:
    if overrides is not None and not isinstance(overrides, Mapping):
        raise TypeError(f"overrides must map paths to values, but is {overrides!r}")
    return [f"{path}={_override_text(value)}" for path, value in (overrides or {}).items()]
