"""A function's keywords, from the options that the library declares for its job."""

import difflib
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from hedgerow._data import native_data, split_labels
from hedgerow._errors import InputError
from hedgerow._values import assignments, list_names, scalar_text

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The options whose flags have other names.
_KEYWORDS = {"set": "overrides", "from": "from_"}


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
                close = difflib.get_close_matches(keyword, self._options, 1)
                hint = f"did you mean {close[0]!r}?" if close else "help() lists the keywords"
                raise TypeError(f"there is no keyword {keyword!r} here; {hint}")
            name, kind, _ = self._options[keyword]
            if value is None:
                continue
            if kind == "FILES":
                values[name] = native_data(*split_labels(value), labels)
            else:
                values[name] = _option_value(keyword, value)
        return values


def _option_value(keyword: str, value: Any) -> str | list[str] | list[list[str]]:
    if keyword == "overrides":
        return assignments(value)
    if isinstance(value, Mapping):
        if keyword == "group":
            return [[str(name), *list_names(columns)] for name, columns in value.items()]
        return [f"{name}={one}" for name, one in value.items()]
    if isinstance(value, str) or not isinstance(value, Iterable):
        # An empty variable must not turn out=folder into saving nothing.
        if value == "" and keyword == "out":
            raise InputError("`out` is empty")
        return scalar_text(value)
    if keyword == "cross":
        return [list_names(cross, "*") for cross in value]
    return list_names(value)
