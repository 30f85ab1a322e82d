"""A function's keywords, from the options that the library declares for its job."""

import difflib
import inspect
import os
import reprlib
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from hedgerow import _native
from hedgerow._data import native_data, split_labels
from hedgerow._errors import InputError
from hedgerow._values import assignments, list_names, path_text, scalar_text

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The options whose flags have other names.
_KEYWORDS = {"set": "overrides", "from": "from_"}
_PATH_KINDS = ("PATH", "FILE", "FOLDER", "MODEL")


class Keywords:
    """The options of one job. Each has a name, a name for its value, and its help."""

    def __init__(self, options: Iterable[tuple[str, str, str]]) -> None:
        self._options = {_KEYWORDS.get(option[0], option[0]): option for option in options}

    def describe(self, function: _Function) -> _Function:
        """Puts the keywords in the function's signature and docstring, in place of `**options`."""
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        names = [name for name in self._options if name not in signature.parameters]
        added = [inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=None) for n in names]
        vars(function)["__signature__"] = signature.replace(parameters=own + added)
        lines = [
            textwrap.fill(f"{name}: {self._options[name][2]}", 96, subsequent_indent="    ")
            for name in names
        ]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", *lines])
        return function

    def values(
        self, given: Mapping[str, object], labels: Callable[[], list[str]] = list
    ) -> dict[str, object]:
        """What the extension takes. None is left out. `labels` names the y of a pair (X, y)."""
        values: dict[str, object] = {}
        for keyword, value in given.items():
            if keyword not in self._options:
                raise TypeError(f"there is no keyword {keyword!r} here; {self._hint(keyword)}")
            name, kind, _ = self._options[keyword]
            if value is None:
                continue
            if kind == "FILES":
                values[name] = native_data(*split_labels(value), labels)
            elif name == "join" and isinstance(value, Mapping):
                values[name] = tuple((str(key), _side_table(one)) for key, one in value.items())
            elif kind in _PATH_KINDS and name != "unset":
                values[name] = _path_value(keyword, value)
            else:
                values[name] = _option_value(keyword, value)
        return values

    def _hint(self, keyword: str) -> str:
        # The flags of `train` are shared between these two.
        for job, home in [("init", "Model(...)"), ("train", "Model.train")]:
            if any(keyword == one[0] for one in getattr(_native.Model, f"{job}_options")()):
                return f"it is one of {home}"
        close = difflib.get_close_matches(keyword, self._options, 1)
        return f"did you mean {close[0]!r}?" if close else "help() lists the keywords"


def _side_table(table: object) -> _native.Files | _native.Columns:
    native = native_data(table)
    return _native.Files(native, {}) if isinstance(native, list) else native


def _path_value(keyword: str, value: object) -> str:
    # An empty variable must not turn out=folder into saving nothing, or resume=folder into starting
    # afresh.
    if not isinstance(value, str | os.PathLike) or value == "":
        raise InputError(f"`{keyword}` must be a path, but is {reprlib.repr(value)}")
    return path_text(value)


def _option_value(keyword: str, value: Any) -> str | list[str] | list[list[str]]:
    if keyword == "overrides":
        return assignments(value)
    if isinstance(value, Mapping):
        if keyword == "group":
            return [[str(name), *list_names(columns)] for name, columns in value.items()]
        return [f"{name}={one}" for name, one in value.items()]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return scalar_text(value)
    if keyword == "cross":
        return [list_names(cross, "*") for cross in value]
    return list_names(value)
