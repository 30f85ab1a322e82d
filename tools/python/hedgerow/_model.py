"""Training, scoring and saving."""

import pathlib
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack

import numpy as np
import numpy.typing as npt

from hedgerow import _native
from hedgerow._cells import cell_text
from hedgerow._data import Data, native_data
from hedgerow._errors import notes_as_warnings
from hedgerow._program import Overrides, Program, assignments, native_program
from hedgerow._settings import Path, RunSettings, SchemaSettings, fill, model_options, path_text


@dataclass(frozen=True)
class TrainResult:
    """`keys` counts the rows of all tables, and `loss` is the mean over the last epoch."""

    examples: int
    seconds: float
    keys: int
    loss: float | None
    seed: int


@dataclass(frozen=True)
class Evaluation:
    """Metrics by name, such as `evaluation["auc"]`. With several labels, they are the means."""

    examples: int
    metrics: Mapping[str, float]
    by_label: Mapping[str, Mapping[str, float]] = field(repr=False)

    def __getitem__(self, metric: str) -> float:
        """Raises KeyError for one that is undefined, such as the AUC where all labels are equal."""
        return self.metrics[metric]


class Rows(NamedTuple):
    """A table's keys in rising order, and a row of weights for each."""

    keys: npt.NDArray[np.uint64]
    weights: npt.NDArray[np.float32]


class Model:
    """A program with its schema and all that it has learned.

    Data is a path, a list of paths, `Files`, a frame, a dict of columns or an array. Settings mean
    what the flags of the same names do, and give the bits that the `hedgerow` command gives.
    Threads may share a model: its calls release the GIL, and those that score run side by side.
    """

    def __init__(
        self,
        program: Program | Path,
        *,
        overrides: Overrides | None = None,
        seed: int = 1,
        warm_start: Path | None = None,
        **schema: Unpack[SchemaSettings],
    ) -> None:
        """`program` may be a file or a shipped name, such as "fm". A seed of 0 draws one.

        Columns that neither `dense` nor another setting names are categorical.
        """
        self._native = _native.Model(
            native_program(program, overrides), model_options(seed, warm_start, schema)
        )

    @classmethod
    def load(cls, folder: Path, *, overrides: Overrides | None = None) -> "Model":
        """Opens a saved model or a serving export."""
        model = cls.__new__(cls)
        model._native = _native.Model.load(path_text(folder), assignments(overrides))
        return model

    @property
    def program(self) -> Program:
        return Program(self._native.program())

    def train(
        self,
        data: Data,
        y: npt.ArrayLike | None = None,
        *,
        epochs: int = 1,
        shuffle_buffer: int | None = None,
        end_day: bool = False,
        holdout: float | None = None,
        **run: Unpack[RunSettings],
    ) -> TrainResult:
        """Goes on from the present state. `y` has the labels, if the data does not.

        After an error or Ctrl-C, the steps already taken stay.
        """
        course = {
            "epochs": epochs,
            "shuffle_buffer": shuffle_buffer,
            "end_day": end_day,
            "holdout": holdout,
        }
        options = fill(_native.TrainOptions(), course), fill(_native.RunOptions(), run)
        examples = native_data(data, y, self._native)
        with notes_as_warnings() as notes:
            return TrainResult(*self._native.train(examples, *options, notes))

    def evaluate(
        self, data: Data, y: npt.ArrayLike | None = None, **run: Unpack[RunSettings]
    ) -> Evaluation:
        options = fill(_native.RunOptions(), run)
        examples = native_data(data, y, self._native)
        with notes_as_warnings() as notes:
            return Evaluation(*self._native.evaluate(examples, options, notes))

    def predict(
        self, data: Data, *, fetch: str | None = None, **run: Unpack[RunSettings]
    ) -> npt.NDArray[np.float32]:
        """A number for each example, in order, or a row if the output is wider.

        `fetch` names another variable of the program to give, such as one tower's embedding.
        """
        options = fill(_native.RunOptions(), run)
        examples = native_data(data, None, self._native)
        with notes_as_warnings() as notes:
            values = self._native.predict(examples, fetch, options, notes)
        return values[:, 0] if values.shape[1] == 1 else values

    def save(self, folder: Path, *, keep: int | None = None, overwrite: bool = False) -> None:
        """Makes this the folder's model, atomically, as `--out` does."""
        options = fill(_native.SaveOptions(), {"keep": keep, "overwrite": overwrite})
        self._native.save(path_text(folder), options)

    def rows(self, name: str | None = None) -> Rows:
        """A copy of a table, by default the only one, or of a dense parameter."""
        return Rows(*self._native.rows(name or ""))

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
            self._native = _native.Model.load(folder, [])

    def __repr__(self) -> str:
        return f"<hedgerow.Model {self.program.name!r}>"
