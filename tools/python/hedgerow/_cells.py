"""The columns of NumPy, pandas and Arrow, as the extension takes them."""

import datetime
import importlib
import sys
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt


def is_pandas(value: object, *kinds: str) -> bool:
    # Whoever has such a value has imported pandas, which is otherwise not needed.
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, kind) for kind in kinds))


def is_polars(value: object, kind: str) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(value, getattr(polars, kind))


def lacks_arrow_type(dtype: object) -> bool:
    """Whether polars would export such a column as pointers, or in a format of its own."""
    return type(dtype).__name__ in ("Object", "Int128", "UInt128")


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


class Parts(NamedTuple):
    """A column as arrays that the extension can view."""

    values: Any
    # Arrow's name for their type, if it is not the one that NumPy gives them.
    format: str | None = None
    # A bit for each value, which is 0 if it is missing.
    validity: npt.NDArray[np.uint8] | None = None
    # What the values are indices into.
    dictionary: Any = None


def take_apart(values: Any) -> Any:
    """The `Parts` or the Arrow stream of a column that is neither a list nor a plain array."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(values, pandas.Series | pandas.Index):
        values = values.array
    if pandas is not None and isinstance(values, pandas.api.extensions.ExtensionArray):
        return _pandas_parts(values)
    if is_polars(values, "Series") and lacks_arrow_type(values.dtype):
        return Parts(values.to_list())
    if hasattr(values, "__arrow_c_stream__"):
        return values.__arrow_c_stream__()
    if hasattr(values, "__arrow_c_array__"):
        return importlib.import_module("pyarrow").chunked_array([values]).__arrow_c_stream__()
    if np.ma.isMaskedArray(values) and values.ndim == 1:
        return _with_gaps(values.data, np.ma.getmaskarray(values))
    return _numpy_parts(as_array(values))


def _with_gaps(values: npt.NDArray[Any], missing: npt.NDArray[np.bool_]) -> Parts:
    return _numpy_parts(values)._replace(validity=np.packbits(~missing, bitorder="little"))


def _numpy_parts(values: npt.NDArray[Any], zone: str = "") -> Parts:
    if values.ndim == 2:
        return Parts(list(values))
    if values.ndim > 2:
        raise ValueError(f"has the shape {values.shape}, but needs a value or a list for each row")
    values, kind = np.atleast_1d(values), values.dtype.kind
    if kind == "M":
        unit = np.datetime_data(values.dtype)[0]
        unit = unit if unit in ("s", "ms", "us", "ns") else "s"
        ticks = np.ascontiguousarray(values, f"datetime64[{unit}]").view(np.int64)
        return Parts(ticks, f"ts{unit[0]}:{zone}")
    if kind in "biuf":
        return Parts(np.array(values, f"{kind}{min(values.dtype.itemsize, 8)}"))
    return Parts(values.tolist() if kind in "OUST" else list(values))


def _pandas_parts(values: Any) -> Any:
    pandas = sys.modules["pandas"]
    if isinstance(values, pandas.arrays.ArrowExtensionArray):
        return values.__arrow_array__().__arrow_c_stream__()
    if isinstance(values, pandas.Categorical):
        return _categorical_parts(values.codes, values.categories.array)
    if isinstance(values, pandas.arrays.DatetimeArray):
        times = values.to_numpy(f"datetime64[{values.unit}]")
        return _numpy_parts(times, "" if values.tz is None else "UTC")
    if isinstance(values, pandas.arrays.NumpyExtensionArray):
        return Parts(np.asarray(values))
    if values.dtype.kind in "biuf" and hasattr(values.dtype, "numpy_dtype"):
        return _with_gaps(values.to_numpy(values.dtype.numpy_dtype, na_value=0), values.isna())
    return Parts(np.asarray(values, dtype=object))


def _categorical_parts(codes: npt.NDArray[Any], categories: Any) -> Parts:
    if isinstance(categories, sys.modules["pandas"].arrays.ArrowExtensionArray):
        chunks = categories.__arrow_array__()
        return Parts(
            codes, dictionary=chunks if chunks.num_chunks == 1 else chunks.combine_chunks()
        )
    # Python's objects are converted, so a few rows must not pay for all categories.
    if len(codes) < len(categories):
        used = categories.take(np.maximum(codes, 0))
        return Parts(np.where(codes < 0, -1, np.arange(len(codes))), dictionary=used)
    return Parts(codes, dictionary=categories)
