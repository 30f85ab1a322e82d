"""The kinds of data that a model reads."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol, TypeAlias

import numpy.typing as npt

from hedgerow import _native
from hedgerow._cells import add_column, as_array, is_pandas
from hedgerow._errors import InputError
from hedgerow._settings import Path, fill, path_text


@dataclass(frozen=True)
class Files:
    """Files, folders or patterns, with what the flags of the same names would say of them.

    `separator` and `decimal` are single characters. What is None is worked out from the files.
    """

    paths: Path | Sequence[Path]
    _: KW_ONLY
    format: str | None = None
    encoding: str | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    max_bad_lines: int = 0
    cache: Path | None = None


class Frame(Protocol):
    """Such as a pandas DataFrame."""

    @property
    def columns(self) -> Any: ...
    def __getitem__(self, name: Any, /) -> Any: ...


Table: TypeAlias = Frame | Mapping[str, Any] | npt.NDArray[Any] | Sequence[Sequence[Any]]
Data: TypeAlias = Files | Path | Sequence[Path] | Table


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _as_files(data: Any) -> Files | None:
    if isinstance(data, Files):
        return data
    if _is_path(data) or (isinstance(data, list | tuple) and all(map(_is_path, data))):
        return Files(data)
    return None


def named_columns(table: Any) -> list[tuple[str, Any]]:
    """The columns of a table in memory. Those with no name go by number, from 1."""
    if isinstance(table, Mapping) or is_pandas(table, "DataFrame"):
        return [(str(name), values) for name, values in table.items()]
    if hasattr(table, "columns"):
        names = getattr(table, "column_names", table.columns)
        return [(str(name), table[name]) for name in names]
    array = as_array(table)
    if array.dtype.names is not None:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim != 2:
        raise InputError(
            "data must be paths, a frame, a dict of columns or a dense array with a row for each "
            f"example, but this {type(table).__name__} gives an array of the shape {array.shape}"
        )
    return [(str(number), values) for number, values in enumerate(array.T, 1)]


def _label_columns(y: Any, labels: list[str]) -> list[tuple[str, Any]]:
    values = y if is_pandas(y, "Series") else as_array(y)
    columns = [values] if values.ndim == 1 else [column for _, column in named_columns(y)]
    if len(columns) != len(labels):
        raise InputError(f"y has {len(columns)} columns, but the model's labels are {labels}")
    return list(zip(labels, columns, strict=True))


def native_data(data: Any, y: Any, model: _native.Model) -> _native.Files | _native.Columns:
    """`y` may be None. Otherwise it becomes the columns that the model takes its labels from."""
    if (files := _as_files(data)) is not None:
        if y is not None:
            raise InputError("files hold their own labels, so y cannot be given with them")
        paths: Any = [files.paths] if _is_path(files.paths) else files.paths
        return fill(_native.Files(), vars(files) | {"paths": [path_text(path) for path in paths]})
    named = named_columns(data)
    if y is not None:
        named += _label_columns(y, model.labels() or ["label"])
    columns = _native.Columns()
    for name, values in named:
        add_column(columns, name, values)
    return columns
