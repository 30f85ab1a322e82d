"""Writing a program in code."""

import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from hedgerow._errors import InputError
from hedgerow._program import Program

# The fields whose values protobuf's text has without quotes, with the message that each is in.
_ENUMS = {
    ("var", "type"),
    ("var", "dtype"),
    ("sparse", "format"),
    ("column", "role"),
    ("column", "transform"),
    ("column", "kind"),
}


def _word(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        raise InputError(f"{text!r} is not the name of a field or of one of its choices")
    return text


def _scalar(value: object) -> str:
    if isinstance(value, str):
        # With all else escaped, no text can end its string and become part of the program.
        plain = (
            chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in value.encode()
        )
        return f'"{"".join(plain)}"'
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    raise InputError(f"a program cannot hold {value!r}")


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)


def _attribute(name: str, value: Any) -> dict[str, object]:
    items = list(value) if _is_list(value) else [value]
    if all(isinstance(item, numbers.Integral) and not isinstance(item, bool) for item in items):
        fields = ("i", "ints")
        # Large keys are written signed.
        items = [int(item) - 2**64 if 2**63 <= item < 2**64 else item for item in items]
    elif all(isinstance(item, str) for item in items):
        fields = ("s", "strings")
    else:
        fields = ("b" if isinstance(value, bool | np.bool_) else "f", "floats")
    return {"name": name, fields[_is_list(value)]: items}


def _fields(message: str, fields: Mapping[str, Any]) -> Iterator[str]:
    for name, given in fields.items():
        values = given if _is_list(given) else [] if given is None else [given]
        if name == "attr" and isinstance(given, Mapping):
            values = [_attribute(*attribute) for attribute in given.items()]
        for value in values:
            if isinstance(value, Mapping):
                yield f"{_word(name)} {{ {' '.join(_fields(name, value))} }}"
            elif (message, name) in _ENUMS:
                yield f"{name}: {_word(value)}"
            else:
                yield f"{_word(name)}: {_scalar(value)}"


class ProgramBuilder:
    """Collects the blocks of a program, in order.

    Keyword arguments are a block's fields as in a .pbtxt file, with a dict for a nested message and
    a list for a repeated field. The value of `attr` is a dict of attributes.
    """

    def __init__(self, name: str, **fields: object) -> None:
        self._lines = list(_fields("", {"name": name, **fields}))

    def _add(self, block: str, fields: Mapping[str, object]) -> Self:
        self._lines += _fields("", {block: fields})
        return self

    def data(self, **fields: object) -> Self:
        """Names the variables that a batch fills, such as `label`, `dense` and `sparse`."""
        return self._add("data", fields)

    def var(self, name: str, **fields: object) -> Self:
        """Declares a variable, such as a table or a parameter."""
        return self._add("var", {"name": name, **fields})

    def op(
        self,
        type: str,
        input: str | Sequence[str],
        output: str | Sequence[str] = (),
        *,
        name: str | None = None,
        place: str | None = None,
        **attributes: object,
    ) -> Self:
        """Adds an operator or a layer."""
        fields = {"name": name, "type": type, "input": input, "output": output, "place": place}
        return self._add("op", fields | {"attr": attributes})

    def train(self, loss: str, **fields: object) -> Self:
        """Names the loss, and the `optimizer` of the variables that have none of their own."""
        return self._add("train", {"loss": loss, **fields})

    def predict(self, output: str) -> Self:
        return self._add("predict", {"output": output})

    def build(self) -> Program:
        """Messages count a line for the name, and one for each block."""
        return Program.parse("\n".join(self._lines))
