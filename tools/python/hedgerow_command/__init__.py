"""Starts the binary that the package holds. It is apart so that it need not load NumPy."""

import importlib.util
import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    package = importlib.util.find_spec("hedgerow")
    if package is None or package.origin is None:
        sys.exit("hedgerow: the Python package is damaged; install it again")
    binary = package.origin.removesuffix("__init__.py") + "bin/hedgerow"
    # Python ignores this signal, and the binary would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(binary, [binary, *sys.argv[1:]])
