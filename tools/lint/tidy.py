"""Runs clang-tidy in parallel on the files that have not passed it in their present state."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lint.batches import make_batches
from lint.sources import Sources

CLANG_TIDY = "clang-tidy-22"


def compiler_flags(build: Path) -> list[str]:
    """The union of the build's flags that bear on parsing, so that any files can share a unit.

    This leaves out GCC's precompiled headers, which Clang cannot read.
    """
    # Highway would otherwise include each kernel once for every instruction set.
    # Without a limit on errors, one run names every source that clashes with another.
    flags = {"-DHWY_COMPILE_ONLY_STATIC", "-ferror-limit=0", "-Wno-unknown-warning-option"}
    # GCC checks this. Here one source's names would shadow those of another in the unit.
    flags.add("-Wno-shadow")
    for entry in json.loads((build / "compile_commands.json").read_text()):
        # nanobind's own sources are built with a definition that its users must not have.
        if "nvcc" in entry["command"] or "/nanobind/src/" in entry["file"]:
            continue
        words = iter(shlex.split(entry["command"]))
        for word in words:
            if word == "-isystem":
                flags.add(word + next(words))
            elif word.startswith(("-I", "-D", "-W", "-std=")):
                flags.add(word)
    # Last, so that -Wconversion does not turn -Wno-sign-conversion back on.
    return sorted(flags, key=lambda flag: (flag.startswith("-Wno-"), flag))


class Tidy:
    def __init__(self, sources: Sources, flags: list[str], cache: Path) -> None:
        self._sources = sources
        self._flags = flags
        self._cache = cache
        cache.mkdir(parents=True, exist_ok=True)
        version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
        protos = [path.read_text() for path in sorted(sources.root.glob("proto/*.proto"))]
        # Without the root's name, another clone of the same sources shares the cache.
        portable_flags = [flag.replace(str(sources.root), "") for flag in flags]
        driver = Path(__file__).read_text()
        self._setting = [version, driver, sources.text(".clang-tidy"), *protos, *portable_flags]

    def _stamp(self, file: str) -> Path:
        texts = [(name, self._sources.text(name)) for name in self._sources.closure(file)]
        return self._cache / hashlib.sha256(json.dumps([self._setting, texts]).encode()).hexdigest()

    def can_parse(self, file: str) -> bool:
        """What calls Arrow or NVIDIA's libraries needs their headers, and CUB needs nvcc itself."""
        if file.startswith(("tools/parquet/", "tests/parquet_writer/")):
            return self._has_header("parquet/arrow/reader.h")
        if "/cuda/vendor/" in file:
            return self._has_header("cuda_runtime_api.h") and not file.endswith(".cu")
        return True

    def _has_header(self, name: str) -> bool:
        return any(Path(flag.removeprefix("-isystem"), name).exists() for flag in self._flags)

    def has_passed(self, file: str) -> bool:
        return self._stamp(file).exists()

    def _run(self, files: list[str]) -> str:
        """The findings, or an empty string."""
        root = self._sources.root
        with tempfile.TemporaryDirectory() as folder:
            # The static analyzer looks into included sources only under this name.
            unit = Path(folder, "UnifiedSource.cc")
            # A kernel's header may follow Highway's foreach_target.h, but not come before it.
            ordered = sorted(files, key=lambda file: file.endswith(".h"))
            unit.write_text("".join(f'#include "{file}"\n' for file in ordered))
            command = [CLANG_TIDY, "--quiet", f"--config-file={root}/.clang-tidy", str(unit), "--"]
            result = subprocess.run(command + self._flags, capture_output=True, text=True)
        if result.returncode == 0:
            return ""
        return result.stdout or result.stderr or f"{CLANG_TIDY} failed on {files}\n"

    def check(self, files: list[str]) -> str:
        """Checks the files as one unit, notes those that pass, and returns the findings."""
        findings = self._run(files)
        if not findings:
            for file in files:
                self._stamp(file).touch()
            return ""
        # A compiler's complaint may come from sources that were never meant to meet, so those
        # that it names are checked apart from the rest, and in the end alone.
        named = [file for file in files if not file.endswith(".h") and f"/{file}:" in findings]
        if "[clang-diagnostic-" not in findings or not named or len(files) == 1:
            return findings
        print(f"checking apart, which is slow: {' '.join(named)}", flush=True)
        rest = [file for file in files if file not in named]
        parts = [named, rest] if rest else [[file] for file in named]
        return "".join(map(self.check, parts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a configured build folder")
    parser.add_argument("--cache", type=Path, required=True, help="where passes are noted")
    parser.add_argument("files", nargs="+", help="paths from the top of the tree")
    options = parser.parse_args()

    sources = Sources(Path.cwd())
    tidy = Tidy(sources, compiler_flags(options.build), options.cache)
    files = [file for file in options.files if tidy.can_parse(file)]
    stale = [file for file in files if not tidy.has_passed(file)]
    batches = sorted(make_batches(sources, stale), key=len, reverse=True)
    print(f"{len(stale)} of {len(files)} files, in {len(batches)} units", flush=True)
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(tidy.check, batches):
            print(findings.replace(f"{sources.root}/", ""), end="", flush=True)
            failed |= bool(findings)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
