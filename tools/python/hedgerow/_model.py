"""Training, scoring, editing and saving a model in memory."""

import pathlib
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from hedgerow import _native
from hedgerow._cells import cell_text
from hedgerow._data import Data, native_data, split_labels
from hedgerow._errors import Error, InputError
from hedgerow._keywords import Keywords
from hedgerow._observer import Observer
from hedgerow._program import Program, native_program
from hedgerow._results import Evaluation, Progress, Report, Rows, TrainResult
from hedgerow._values import Overrides, Path, assignments, path_text

_JOBS = "init save train daily evaluate explain predict export inspect prune shrink import_rows"
_KEYWORDS = {job: Keywords(getattr(_native.Model, f"{job}_options")()) for job in _JOBS.split()}


def _require_named_labels(native: _native.Model) -> None:
    if not native.labels():
        raise InputError(
            "`eval` has a y, but the training data has its label among its columns; name that with "
            "Model(label=...)"
        )


class Model:
    """A program with its schema and all that it has learned.

    Data is a path, a list of paths, `Files`, a frame, a dict of columns or an array. Keywords mean
    what the flags of the same names do, and give the bits that the `hedgerow` command gives.
    Threads may share a model: its calls release the GIL, and those that score run side by side.
    """

    @_KEYWORDS["init"].describe
    def __init__(
        self, program: Program | Path, *, overrides: Overrides | None = None, **options: Any
    ) -> None:
        """`program` may be a file or a shipped name, such as "fm"."""
        values = _KEYWORDS["init"].values(options)
        self._adopt(_native.Model(native_program(program, overrides), values))

    @classmethod
    def load(cls, folder: Path, *, overrides: Overrides | None = None) -> "Model":
        """Opens a saved model or a serving export."""
        model = cls.__new__(cls)
        model._adopt(_native.Model.load(path_text(folder), assignments(overrides)))
        return model

    def _adopt(self, native: _native.Model) -> None:
        self._handle = native
        # The threads that are inside a job, and so can only call again from its callback.
        self._callers: set[int] = set()

    @property
    def _native(self) -> _native.Model:
        if threading.get_ident() in self._callers:
            raise Error("a callback cannot use the model that it watches")
        return self._handle

    def _run(
        self,
        job: str,
        options: Mapping[str, object],
        data: tuple[Data, npt.ArrayLike | None] | None = None,
        observer: Observer | None = None,
    ) -> Any:
        native = self._native
        if split_labels(options.get("eval"))[1] is not None and data and data[1] is None:
            _require_named_labels(native)
        values = _KEYWORDS[job].values(options, native.labels)
        if data is not None:
            values["data"] = native_data(*data, native.labels)
        with observer or Observer() as watching:
            self._callers.add(threading.get_ident())
            try:
                return getattr(native, job)(values, watching)
            finally:
                self._callers.discard(threading.get_ident())

    @property
    def program(self) -> Program:
        return Program(self._native.program())

    @_KEYWORDS["train"].describe
    def train(
        self,
        data: Data,
        y: npt.ArrayLike | None = None,
        *,
        callback: Callable[[Progress], object] | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> TrainResult:
        """Goes on from the present state. `y` has the labels, if the data does not.

        `callback` gets the `Progress` ten times a second and after each epoch. `progress` forces
        the bar on or off. `eval` may be any data, or a pair (X, y). After an error or Ctrl-C, the
        steps already taken stay.
        """
        return TrainResult(**self._run("train", options, (data, y), Observer(callback, progress)))

    @_KEYWORDS["daily"].describe
    def daily(
        self,
        data: Data,
        out: Path,
        *,
        callback: Callable[[Progress], object] | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> TrainResult:
        """Trains the model in `out` on the rows of its logs that it has not seen, and becomes it.

        If the folder holds no model, it starts from this one. It is safe to repeat.
        """
        observer = Observer(callback, progress)
        return TrainResult(**self._run("daily", options | {"out": out}, (data, None), observer))

    @_KEYWORDS["evaluate"].describe
    def evaluate(self, data: Data, y: npt.ArrayLike | None = None, **options: Any) -> Evaluation:
        """Measures the AUC, log loss and other metrics, as `hedgerow eval` does."""
        evaluation: Evaluation = self._run("evaluate", options, (data, y))
        return evaluation

    @_KEYWORDS["explain"].describe
    def explain(self, data: Data, y: npt.ArrayLike | None = None, **options: Any) -> Report:
        """Each column's importance, on data that the model has not been trained on."""
        return Report(*self._run("explain", options, (data, y)))

    @_KEYWORDS["predict"].describe
    def predict(
        self, data: Data, *, fetch: str | None = None, **options: Any
    ) -> npt.NDArray[np.float32]:
        """A number for each example, in order, or a row if the output is wider.

        `fetch` names another variable of the program to give, such as one tower's embedding.
        """
        options["fetch"] = [fetch] if isinstance(fetch, str) else fetch
        values: npt.NDArray[np.float32] = self._run("predict", options, (data, None))
        return values[:, 0] if values.shape[1] == 1 else values

    @_KEYWORDS["save"].describe
    def save(self, folder: Path, **options: Any) -> None:
        """Makes this the folder's model, atomically."""
        self._native.save(path_text(folder), _KEYWORDS["save"].values(options))

    @_KEYWORDS["export"].describe
    def export(self, out: Path, **options: Any) -> Report:
        """Writes what serving needs, in full or as a delta."""
        return Report(*self._run("export", options | {"out": out}))

    @_KEYWORDS["inspect"].describe
    def inspect(self, **options: Any) -> Report:
        """Its tables and parameters, or the row of one key."""
        return Report(*self._run("inspect", options))

    @_KEYWORDS["prune"].describe
    def prune(self, **options: Any) -> Report:
        """Removes its smallest weights or rows. With `out`, it saves a pruned copy instead."""
        return Report(*self._run("prune", options))

    @_KEYWORDS["shrink"].describe
    def shrink(self, **options: Any) -> Report:
        """Removes the keys that have long gone unseen. With `out`, it saves such a copy instead."""
        return Report(*self._run("shrink", options))

    @_KEYWORDS["import_rows"].describe
    def import_rows(self, from_: Path, **options: Any) -> Report:
        """Adds or replaces rows, from text or .npy. With `out`, it saves such a copy instead."""
        return Report(*self._run("import_rows", options | {"from_": from_}))

    def schema(self) -> str:
        """What its columns are, as `hedgerow schema` prints it."""
        return self._native.schema()

    def rows(
        self,
        name: str | None = None,
        *,
        column: str | int | None = None,
        ids: Iterable[object] | None = None,
    ) -> Rows:
        """A copy of a table, by default the only one, or of a dense parameter, by rising key.

        With `column` and `ids`, it has a row for each of those values of the column, in their
        order. The row of a value that the table lacks is NaN.
        """
        if column is None and ids is None:
            return Rows(*self._native.rows(name or ""))
        if column is None or ids is None or isinstance(ids, str | bytes):
            raise InputError(
                "give both `column` and `ids`, which is a list of that column's values"
            )
        return Rows(*self._native.rows_of(str(column), list(map(cell_text, ids)), name or ""))

    def key(self, column: str | int, value: object) -> np.uint64:
        """The key that the tables have for this value, or this bucket, hour or weekday."""
        return np.uint64(self._native.key(str(column), cell_text(value)))

    def __getstate__(self) -> dict[str, bytes]:
        """The files of a save, so that a pickle lasts as long as the model format does."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(folder)
            files = (path for path in pathlib.Path(folder).rglob("*") if path.is_file())
            return {str(path.relative_to(folder)): path.read_bytes() for path in files}

    def __setstate__(self, files: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, content in files.items():
                path = pathlib.Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            self._adopt(_native.Model.load(folder, []))

    def __repr__(self) -> str:
        if threading.get_ident() in self._callers:
            return "<hedgerow.Model, busy>"
        return f"<hedgerow.Model {self.program.name!r}>"
