"""The kinds of data that a model reads."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol, TypeAlias

import numpy.typing as npt

from hedgerow import _cells, _native
from hedgerow._cells import as_array, is_pandas, is_polars, lacks_arrow_type
from hedgerow._errors import InputError
from hedgerow._values import Path, path_text, scalar_text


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
    time_format: str | None = None
    max_bad_lines: int = 0
    cache: Path | None = None


class Frame(Protocol):
    """Such as a DataFrame of pandas or polars, or an Arrow table."""

    @property
    def columns(self) -> Any: ...
    def __getitem__(self, name: Any, /) -> Any: ...


Table: TypeAlias = Frame | Mapping[str, Any] | npt.NDArray[Any] | Sequence[Sequence[Any]]
Data: TypeAlias = Files | Path | Sequence[Path] | Table


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _are_paths(data: Any) -> bool:
    return _is_path(data) or (isinstance(data, list | tuple) and all(map(_is_path, data)))


def _paths(paths: Any) -> list[str]:
    return [path_text(path) for path in ([paths] if _is_path(paths) else paths)]


def split_labels(data: Any) -> tuple[Any, Any]:
    """Takes a pair (X, y) apart, and gives other data with None."""
    is_pair = isinstance(data, tuple) and len(data) == 2 and not _are_paths(data)
    return data if is_pair else (data, None)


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
    is_column = not hasattr(y, "columns") and (
        hasattr(y, "__arrow_c_stream__") or hasattr(y, "__arrow_c_array__") or as_array(y).ndim == 1
    )
    columns = [y] if is_column else [column for _, column in named_columns(y)]
    if len(columns) != len(labels):
        raise InputError(f"y has {len(columns)} columns, but the model's labels are {labels}")
    return list(zip(labels, columns, strict=True))


def _native_files(files: Files) -> _native.Files:
    given = {name: value for name, value in vars(files).items() if value is not None}
    del given["paths"]
    return _native.Files(_paths(files.paths), {name: scalar_text(given[name]) for name in given})


def native_data(
    data: Any, y: Any = None, labels: Callable[[], list[str]] = list
) -> list[str] | _native.Files | _native.Columns:
    """`y`, if any, becomes the columns that `labels` names. Plain paths come as a list."""
    if isinstance(data, Files) or _are_paths(data):
        if y is not None:
            raise InputError("files hold their own labels, so y cannot be given with them")
        return _native_files(data) if isinstance(data, Files) else _paths(data)
    named = _pieces(data)
    if y is not None:
        named = [*named, *_label_columns(y, labels() or ["label"])]
    return _native.Columns(named, _cells)


def _pieces(table: Any) -> Iterable[tuple[object, object]]:
    """Like `named_columns`, but quicker. An Arrow stream stays whole, with no name."""
    if isinstance(table, dict):
        return table.items()
    if is_pandas(table, "DataFrame"):
        # Making a Series of each column would take longer than scoring a row.
        if hasattr(table, "_iter_column_arrays"):
            return zip(table.columns.tolist(), table._iter_column_arrays(), strict=True)
    elif is_polars(table, "LazyFrame"):
        return _pieces(table.collect())
    elif is_polars(table, "DataFrame") and any(map(lacks_arrow_type, table.dtypes)):
        return named_columns(table)
    elif hasattr(table, "__arrow_c_stream__"):
        return [("", table)]
    return named_columns(table)
