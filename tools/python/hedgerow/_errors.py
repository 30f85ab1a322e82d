"""What the library raises, and its warning."""


class Error(Exception):
    """A failure that is not the input's fault, such as a full disk or a diverged model."""

    __module__ = "hedgerow"


class InputError(Error, ValueError):
    """A setting, the program, the data or the model is wrong."""

    __module__ = "hedgerow"


class DataWarning(UserWarning):
    """Something in the data that may not be meant, such as a skipped line."""

    __module__ = "hedgerow"
