"""The data and the settings that every contender shares."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from peers.process import CommandError, run, run_worker

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Split:
    train: Path
    test: Path


@dataclass(frozen=True)
class Workload:
    """Each form of the log is written afresh on first use, and never timed."""

    hedgerow: Path
    build: Path  # Holds the benchmark programs.
    folder: Path
    rows: int
    keys: int
    threads: int
    mnist_folder: Path | None = None
    batch_size: int = 1024

    @property
    def test_rows(self) -> int:
        return max(1, self.rows // 5)

    @cached_property
    def criteo_text(self) -> Split:
        split = self._split("tsv")
        synth = (self.hedgerow, "synth", "--seed=1")
        run(*synth, f"--rows={self.rows}", f"--out={split.train}")
        run(*synth, f"--rows={self.test_rows}", f"--first_row={self.rows}", f"--out={split.test}")
        return split

    @cached_property
    def vw_cache(self) -> Path:
        cache = self.folder / "train.vw_cache"
        run_worker("to_vw_cache", self.vw_text.train, cache)
        return cache

    @cached_property
    def vw_text(self) -> Split:
        return self._convert("to_vw_text", "vw")

    @cached_property
    def arrays(self) -> Split:
        return self._convert("to_arrays", "npz")

    @cached_property
    def libffm(self) -> Split:
        source, target = self.arrays, self._split("ffm")
        run_worker("to_libffm", source.train, source.test, target.train, target.test)
        return target

    def events(self, form: str) -> Split:
        """One of the forms that workers/events.py names."""
        if not self._split(form).train.exists():
            run_worker("events", self.rows, self.test_rows, self.folder)
        return self._split(form)

    def text(self, form: str) -> Split:
        if form.endswith(".csv"):
            return self.events(form)
        return self.libffm if form == "libffm" else self.criteo_text

    @cached_property
    def mnist(self) -> Split:
        return Split(self._mnist_images("train"), self._mnist_images("t10k"))

    def _mnist_images(self, part: str) -> Path:
        if self.mnist_folder is None:
            raise CommandError("lenet_5 needs --mnist=FOLDER")
        found = sorted(self.mnist_folder.glob(f"{part}-images[-.]idx3-ubyte*"))
        if not found:
            raise CommandError(f"{self.mnist_folder} has no {part}-images-idx3-ubyte or its .gz")
        return found[0]

    def _convert(self, worker: str, extension: str) -> Split:
        source, target = self.criteo_text, self._split(extension)
        run_worker(worker, source.train, source.test, target.train, target.test)
        return target

    def _split(self, extension: str) -> Split:
        return Split(self.folder / f"train.{extension}", self.folder / f"test.{extension}")
