"""What the library raises, and how it warns."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """A failure that is not the input's fault, such as a full disk or a diverged model."""

    __module__ = "hedgerow"


class InputError(Error, ValueError):
    """A setting, the program, the data or the model is wrong."""

    __module__ = "hedgerow"


class DataWarning(UserWarning):
    """Something in the data that may not be meant, such as a skipped line."""

    __module__ = "hedgerow"


@contextmanager
def notes_as_warnings() -> Iterator[list[str]]:
    """Gives a list for a call's notes, and blames them on the caller of the enclosing method."""
    notes: list[str] = []
    try:
        yield notes
    finally:
        for note in notes:
            warnings.warn(note.removeprefix("Warning: "), DataWarning, stacklevel=4)
