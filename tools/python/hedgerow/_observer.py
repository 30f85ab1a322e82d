"""What becomes of a job's warnings, status lines and progress."""

import logging
import shutil
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, Self

from hedgerow._errors import DataWarning
from hedgerow._results import Progress

_LOG = logging.getLogger("hedgerow")
# Shorter runs show no bar.
_SECONDS_BEFORE_BAR = 0.5
_LONGEST_BAR = 30


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook, both of which can redraw a line."""
    # A stand-in, such as one that copies to a log, may have only `write`.
    is_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    return is_terminal or type(sys.stderr).__module__.startswith("ipykernel")


def _callers_level() -> int:
    """The `stacklevel` at which the caller of this function blames code outside the package."""
    level = 1
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        level, frame = level + 1, frame.f_back
    return level


class Observer:
    """Watches one job, as a context manager. The extension calls it on the caller's thread."""

    def __init__(
        self, callback: Callable[[Progress], object] | None = None, bar: bool | None = False
    ) -> None:
        """With None for `bar`, there is one if someone can watch it."""
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function, but is {callback!r}")
        self.callback = callback
        self._has_bar = _is_watched() if bar is None else bar
        self._bar_from = time.monotonic() + (_SECONDS_BEFORE_BAR if bar is None else 0)
        self._drawn = 0
        self._notes: list[str] = []
        self.wants_progress = self._has_bar or callback is not None
        self.wants_status = _LOG.isEnabledFor(logging.INFO)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")
        # Only now, so that a filter that turns warnings into errors cannot cost the job.
        for note in self._notes:
            warnings.warn(note.removeprefix("Warning: "), DataWarning, _callers_level())

    def note(self, text: str) -> None:
        self._notes.append(text)

    def status(self, line: str) -> None:
        self._draw("")
        _LOG.info("%s", line)

    def progress(self, fields: dict[str, Any]) -> None:
        progress = Progress(**fields)
        if self.callback is not None:
            self._draw("")
            self.callback(progress)
        if self._has_bar and time.monotonic() >= self._bar_from:
            room = shutil.get_terminal_size((120, 0)).columns - 1
            width = min(_LONGEST_BAR, room - len(progress.text) - 3)
            bar = ""
            if progress.fraction is not None and width > 0:
                bar = f"[{'=' * round(min(progress.fraction, 1) * width):{width}}] "
            self._draw((bar + progress.text)[:room])

    def _draw(self, line: str) -> None:
        """Notebooks know no code that clears a line, so spaces cover the last one."""
        if line or self._drawn:
            sys.stderr.write(f"\r{line:{max(self._drawn, 1)}}" + ("" if line else "\r"))
            sys.stderr.flush()
        self._drawn = len(line)
