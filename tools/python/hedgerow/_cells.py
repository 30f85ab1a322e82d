"""From one column of an array or a frame to the library's numbers or categories."""

import datetime
import sys
from typing import Any

import numpy as np
import numpy.typing as npt

from hedgerow import _native
from hedgerow._errors import InputError


def is_pandas(value: object, *kinds: str) -> bool:
    # Whoever has such a value has imported pandas, which is otherwise not needed.
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, kind) for kind in kinds))


def as_array(values: Any) -> npt.NDArray[Any]:
    """A list's values keep their own types, as the spelling of each must not depend on the rest."""
    if np.ma.isMaskedArray(values):
        if values.dtype.kind == "f":
            return np.asarray(values.filled(np.nan))
        return np.where(np.ma.getmaskarray(values), None, values.data.astype(object))
    return (
        np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(values)
    )


def cell_text(value: Any) -> str:
    """What a CSV file would have for the value."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list | tuple | np.ndarray):
        return "|".join(map(cell_text, value))
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None) or value != value:
        return ""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _add_categories(columns: _native.Columns, name: str, distinct: Any, codes: Any) -> None:
    try:
        texts = [cell_text(value) for value in distinct]
        "".join(texts).encode()
    except (UnicodeDecodeError, UnicodeEncodeError) as error:
        raise InputError(f"column {name!r} is not valid text: {error.reason}") from None
    columns.add_categories(name, texts, np.ascontiguousarray(codes, dtype=np.int32))


def _add_array(columns: _native.Columns, name: str, values: npt.NDArray[Any]) -> None:
    kind = values.dtype.kind
    if values.ndim != 1:
        raise InputError(f"column {name!r} has the shape {values.shape}, but needs one dimension")
    if kind in "iuf":
        small = kind == "f" and values.dtype.itemsize <= 4
        dtype = np.float32 if small else {"i": np.int64, "u": np.uint64, "f": np.float64}[kind]
        columns.add_numbers(name, np.require(values, dtype, ["C", "A", "E"]))
    elif kind in "bUSM":
        _add_categories(columns, name, *np.unique(values, return_inverse=True))
    else:
        _add_categories(columns, name, values, np.arange(len(values)))


def add_column(columns: _native.Columns, name: str, values: Any) -> None:
    if isinstance(values, list | tuple):
        _add_categories(columns, name, values, np.arange(len(values)))
    elif not is_pandas(values, "Series", "Index", "Categorical"):
        _add_array(columns, name, as_array(values))
    elif isinstance(values.dtype, np.dtype) and not _holds_only_text(values):
        _add_array(columns, name, values.to_numpy())
    elif values.dtype.kind == "f":
        _add_array(columns, name, values.to_numpy(values.dtype.numpy_dtype, na_value=np.nan))
    else:
        codes, distinct = values.factorize()
        _add_categories(columns, name, distinct, codes)


def _holds_only_text(values: Any) -> bool:
    """Only then may pandas find the distinct objects: it takes 1, 1.0 and True for the same."""
    return bool(sys.modules["pandas"].api.types.infer_dtype(values) == "string")
