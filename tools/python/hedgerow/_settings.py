"""From keyword arguments to the library's options."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypedDict, TypeVar

import numpy as np

from hedgerow import _native
from hedgerow._errors import InputError

Path: TypeAlias = str | os.PathLike[str]
# Columns by name or by number from 1. One string is read as on the command line: "a,b" or "I1-I13".
Names: TypeAlias = str | int | Iterable[str | int]

_Options = TypeVar("_Options")


class SchemaSettings(TypedDict, total=False):
    """What the columns are, as the flags of the same names say it."""

    label: Names | None
    dense: Names | None
    standardise: Names | None
    buckets: Names | None
    categorical: Names | None
    ignore: Names | None
    list: Names | None
    id: Names | None
    hour: Names | None
    weekday: Names | None
    time: Names | None
    weight: Names | None
    cross: str | Iterable[str | Iterable[str | int]] | None
    group: Mapping[str, Names] | None
    positive: Names | None
    positive_from: float | None
    negative_rate: float | None
    schema: Path | None


class RunSettings(TypedDict, total=False):
    """How a call computes, as the flags of the same names say it."""

    batch_size: int | None
    threads: int | None
    place: str | None


def path_text(path: Path) -> str:
    text = os.fspath(path)
    if "\0" in text:
        raise InputError(f"the path {text!r} holds a null character")
    return text


def list_names(names: Names, separator: str = ",") -> list[str]:
    if isinstance(names, str):
        return [name.strip() for name in names.split(separator) if name.strip()]
    return [str(name) for name in names] if isinstance(names, Iterable) else [str(names)]


def fill(options: _Options, settings: Mapping[str, object]) -> _Options:
    """Sets the fields of native options. None leaves a default."""
    for name, given in settings.items():
        if not hasattr(options, name):
            known = ", ".join(field for field in dir(options) if not field.startswith("_"))
            raise TypeError(f"there is no setting {name!r}; the others of its kind are {known}")
        if given is None:
            continue
        value = given.item() if isinstance(given, np.generic) else given
        try:
            setattr(options, name, path_text(value) if isinstance(value, os.PathLike) else value)
        except TypeError:
            raise InputError(f"{name} cannot be {given!r}") from None
    return options


def _schema_value(name: str, value: Any) -> object:
    if value is None or name in ("positive_from", "negative_rate", "schema"):
        return value
    if name == "cross":
        crosses = list_names(value) if isinstance(value, str) else value
        return [list_names(cross, "*") for cross in crosses]
    if name == "group":
        return {group: list_names(columns) for group, columns in value.items()}
    return list_names(value)


def model_options(
    seed: int, warm_start: Path | None, schema: SchemaSettings
) -> _native.ModelOptions:
    options = fill(_native.ModelOptions(), {"seed": seed, "warm_start": warm_start})
    fill(options.schema, {name: _schema_value(name, value) for name, value in schema.items()})
    return options
