"""Runs a child process and measures it."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", "THP_MEM_ALLOC_ENABLE": "1"}


class CommandError(Exception):
    """A child could not start, failed, or did not do the work asked of it."""


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_megabytes: float
    stdout: str

    def result(self) -> dict[str, Any]:
        """The JSON object on the last line of standard output."""
        try:
            return dict(json.loads(self.stdout.splitlines()[-1]))
        except (IndexError, TypeError, ValueError) as error:
            raise CommandError(f"expected a last line of JSON, got {self.stdout!r}") from error


def run(*command: object, output: Path | None = None, huge_pages: bool = False) -> Finished:
    """Times a command from start to exit. Its standard error is shown only if it fails.

    Its standard output is returned, or left in `output`. `huge_pages` is for peers: it makes
    their allocators ask for them, as our table does by itself.

    Linux starts a child's peak memory at its parent's, so the figure is the child's own only
    above the driver's size, about 25 MB. The driver must never load data or a peer.
    """
    words = [str(word) for word in command]
    environment = {**os.environ, **HUGE_PAGES} if huge_pages else None
    with (
        output.open("w") if output else tempfile.TemporaryFile("w+") as stdout,
        tempfile.TemporaryFile("w+") as stderr,
    ):
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=environment
            )
        except OSError as error:
            raise CommandError(f"cannot start {words[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            stderr.seek(0)
            raise CommandError(
                f"{shlex.join(words)} ended with status {child.returncode}\n{stderr.read()}"
            )
        stdout.seek(0)
        return Finished(seconds, usage.ru_maxrss * 1024 / 1e6, "" if output else stdout.read())


def run_worker(module: str, *arguments: object) -> Finished:
    return run(sys.executable, "-m", f"peers.workers.{module}", *arguments, huge_pages=True)


def read_through(path: Path) -> None:
    """Brings a file into the page cache, which some systems empty even when memory is free."""
    with path.open("rb", buffering=0) as file:
        while file.read(1 << 20):
            pass
