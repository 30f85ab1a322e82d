"""Estimators for scikit-learn, which must be installed to import this module."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np
import numpy.typing as npt
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from hedgerow._data import Data, Table, named_columns
from hedgerow._errors import InputError
from hedgerow._model import Model
from hedgerow._program import Program, native_program
from hedgerow._values import Names, Overrides, Path

__all__ = ["Classifier", "Regressor"]

_Columns = dict[str, Any]
_Floats: TypeAlias = npt.NDArray[np.float64]

_DEFAULT = "auto"
# Under a program with no schedule, a small table gets smaller batches, and then more epochs, until
# it has this many steps.
_STEPS = 100
_SMALLEST_BATCH, _LARGEST_BATCH = 16, 1024
# Under `patience`, unless they are given.
_MOST_EPOCHS, _HOLDOUT = 100, 0.1


def _unused_name(name: str, taken: Iterable[str]) -> str:
    lower_case = {other.lower() for other in taken}
    while name in lower_case:
        name += "_"
    return name


def _weights(sample_weight: npt.ArrayLike, rows: int) -> _Floats:
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, but y has {rows} values")
    if not weights.any():
        raise InputError("every sample_weight is zero, so there is nothing to learn from")
    return weights


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Trains one `Model` for each column of targets that its subclass makes of y."""

    def __init__(
        self,
        program: Program | Path = _DEFAULT,
        *,
        overrides: Overrides | None = None,
        dense: Names | None = None,
        standardise: Names | None = None,
        buckets: Names | None = None,
        ignore: Names | None = None,
        column_settings: Mapping[str, Any] | None = None,
        join: Mapping[str, Data] | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        shuffle_buffer: int | None = None,
        holdout: float | None = None,
        patience: int | None = None,
        seed: int = 1,
        threads: int | None = None,
        place: str | None = None,
    ) -> None:
        self.program = program
        self.overrides = overrides
        self.dense = dense
        self.standardise = standardise
        self.buckets = buckets
        self.ignore = ignore
        self.column_settings = column_settings
        self.join = join
        self.epochs = epochs
        self.batch_size = batch_size
        self.shuffle_buffer = shuffle_buffer
        self.holdout = holdout
        self.patience = patience
        self.seed = seed
        self.threads = threads
        self.place = place

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "models_")

    @property
    def model_(self) -> Model:
        """The fitted `Model`, unless there is one for each class."""
        if len(self.models_) != 1:
            raise AttributeError("there is a model for each class, in `models_`")
        return self.models_[0]

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.1.0 pickled a single model, and had no early stopping or joins.
        if "model_" in state:
            state["models_"] = [state.pop("model_")]
        super().__setstate__({"holdout": None, "patience": None, "join": None} | state)

    def _columns(self, X: Any, *, reset: bool) -> _Columns:
        if issparse(X):
            raise InputError("sparse input is not supported; give the categories themselves")
        has_names = hasattr(X, "columns") or isinstance(X, Mapping)
        if not has_names:
            # Only a check: it would turn a list's numbers into text.
            check_array(X, dtype=None, ensure_all_finite=False)
        if reset or not has_names:
            validate_data(self, X, skip_check_array=True, reset=reset)
        named = named_columns(X)
        names = [name for name, _ in named]
        if len(set(names)) != len(names):
            raise InputError("two columns of X have the same name")
        if not has_names:
            names = getattr(self, "feature_names_in_", names)
        return {name: values for name, (_, values) in zip(names, named, strict=True)}

    def _schema(self, columns: _Columns) -> dict[str, Any]:
        own = ("dense", "standardise", "buckets", "ignore")
        schema = {name: getattr(self, name) for name in own} | dict(self.column_settings or {})
        return schema | {"label": [_unused_name("label", columns)]}

    def _training(self, program: Program, rows: int, *, is_partial: bool) -> dict[str, Any]:
        if program._native.has_schedule():
            given = ("batch_size", "shuffle_buffer", "epochs", "holdout", "patience")
            once = {"epochs": 1, "holdout": 0, "patience": None} if is_partial else {}
            return {name: getattr(self, name) for name in given} | once
        batch_size = self.batch_size
        if batch_size is None:
            batch_size = min(max(rows // _STEPS, _SMALLEST_BATCH), _LARGEST_BATCH)
        options: dict[str, Any] = {"batch_size": batch_size, "shuffle_buffer": self.shuffle_buffer}
        if self.shuffle_buffer is None and rows < _STEPS * _LARGEST_BATCH:
            options["shuffle_buffer"] = rows
        if is_partial:
            return options | {"holdout": 0}
        if self.patience is None:
            epochs, holdout = math.ceil(_STEPS * _SMALLEST_BATCH / rows), None
        else:
            epochs, holdout = _MOST_EPOCHS, _HOLDOUT
        return options | {
            "epochs": epochs if self.epochs is None else self.epochs,
            "holdout": holdout if self.holdout is None else self.holdout,
            "patience": self.patience,
        }

    def _train(
        self,
        program: Program | None,
        columns: _Columns,
        targets: list[npt.NDArray[Any]],
        sample_weight: npt.ArrayLike | None,
        *,
        is_partial: bool,
    ) -> None:
        """Makes new models of `program`, or with None goes on with the fitted ones."""
        rows = len(targets[0])
        weights = np.ones(rows) if sample_weight is None else _weights(sample_weight, rows)
        if program is None:
            models, weight = self.models_, getattr(self, "_weight_column", None)
            if weight is None and sample_weight is not None:
                raise InputError("`fit` had no sample_weight, so `partial_fit` can take none")
        else:
            schema, weight = self._schema(columns), None
            # A later call of partial_fit may bring weights.
            if sample_weight is not None or (is_partial and "weight" not in schema):
                schema["weight"] = [weight := _unused_name("weight", columns)]
            models = [Model(program, seed=self.seed, **schema) for _ in targets]
        data = columns if weight is None else columns | {weight: weights}
        options = self._training(models[0].program, rows, is_partial=is_partial)
        options["join"] = self.join
        results = [
            model.train(data, target, threads=self.threads, place=self.place, **options)
            for model, target in zip(models, targets, strict=True)
        ]
        self.models_: list[Model] = models
        self._weight_column = weight
        self.results_ = results

    def _scores(self, X: Table) -> _Floats:
        """The models' outputs side by side."""
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        return np.column_stack(
            [m.predict(columns, threads=self.threads, place=self.place) for m in self.models_]
        ).astype(np.float64)

    def _labels(self, y: npt.ArrayLike | None) -> npt.NDArray[Any]:
        if y is None:
            raise InputError("this estimator requires y to be passed, but the target y is None")
        labels = np.asarray(column_or_1d(y, warn=True))
        assert_all_finite(labels, input_name="y")
        return labels

    def _load_program(self, head: Mapping[str, object], *, is_partial: bool) -> Program:
        """`head` has the settings for a loss that follows the label."""
        # The default must see all rows first, to rank the numbers and to keep labels from leaking.
        name = "fm" if is_partial and self.program == _DEFAULT else self.program
        program = Program(native_program(name, self.overrides))
        settings = {
            f"{loss.name}.{key}": value
            for loss in program._native.losses()
            if loss.kind == "any"
            for key, value in head.items()
        }
        return Program.parse(program.text, settings) if settings else program


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Trains a program on a frame or an array. The parameters are those of `Model` and its `train`.

    The columns' types are guessed as the command does, and `dense`, `standardise`, `buckets` and
    `ignore` overrule that. `column_settings` holds any further ones of `Model`, such as
    `{"categorical": "zip"}`. Epochs, batches and shuffling suit the number of rows, unless they are
    given. The default program stops early by itself. Under another, `patience` does, on a held-out
    tenth of the rows unless `holdout` is given. If `partial_fit` starts the model, the default
    program is "fm", which learns in one pass.

    A binary program learns more than two classes as one model for each, against the rest. After
    `fit`, `models_` has the models, `results_` their `TrainResult`s, and `model_` a single one.
    """

    def fit(self, X: Table, y: npt.ArrayLike, sample_weight: npt.ArrayLike | None = None) -> Self:
        """Trains anew."""
        columns, labels = self._columns(X, reset=True), self._labels(y)
        check_classification_targets(labels)
        return self._learn(columns, labels, np.unique(labels), sample_weight, is_partial=False)

    def partial_fit(
        self,
        X: Table,
        y: npt.ArrayLike,
        classes: npt.ArrayLike | None = None,
        sample_weight: npt.ArrayLike | None = None,
    ) -> Self:
        """Trains on for one epoch. The first call needs all `classes`, and settles the schema."""
        is_fitted = self.__sklearn_is_fitted__()
        if classes is None and not is_fitted:
            raise InputError("the first call of partial_fit needs `classes`")
        if is_fitted and classes is not None and set(np.unique(classes)) != set(self.classes_):
            raise InputError(f"`classes` is {classes}, but was {self.classes_} before")
        columns, labels = self._columns(X, reset=not is_fitted), self._labels(y)
        check_classification_targets(labels)
        new_classes = None if is_fitted else np.unique(np.asarray(classes))
        return self._learn(columns, labels, new_classes, sample_weight, is_partial=True)

    def _learn(
        self,
        columns: _Columns,
        labels: npt.NDArray[Any],
        new_classes: npt.NDArray[Any] | None,
        sample_weight: npt.ArrayLike | None,
        *,
        is_partial: bool,
    ) -> Self:
        classes = self.classes_ if new_classes is None else new_classes
        if len(classes) < 2:
            raise InputError(f"y must have at least two classes, but has {len(classes)} class")
        if len(strangers := labels[~np.isin(labels, classes)]) > 0:
            raise InputError(f"y has {strangers[0]!r}, which is not among the classes {classes}")
        codes = np.searchsorted(classes, labels)
        if new_classes is None:
            program = self.models_[0].program
        else:
            head = {"label": "classes", "size": len(classes)}
            program = self._load_program(
                head if len(classes) > 2 else {"label": "binary"}, is_partial=is_partial
            )
        has_classes = any(loss.kind in ("classes", "any") for loss in program._native.losses())
        targets = [codes]
        if len(classes) > 2 and not has_classes:
            targets = [(codes == code).astype(np.int64) for code in range(len(classes))]
        start = None if new_classes is None else program
        self._train(start, columns, targets, sample_weight, is_partial=is_partial)
        self.classes_: npt.NDArray[Any] = classes
        return self

    def predict_proba(self, X: Table) -> _Floats:
        """A column for each of `classes_`."""
        scores = self._scores(X)
        if scores.shape[1] == 1:
            scores = np.column_stack([1 - scores, scores])
        if scores.shape[1] != len(self.classes_):
            raise InputError(
                f"the program predicts {scores.shape[1]} classes, but y had {len(self.classes_)}"
            )
        if len(self.models_) > 1:
            # Every model may give 0.
            scores += np.finfo(np.float64).tiny
            scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def predict(self, X: Table) -> npt.NDArray[Any]:
        """The likeliest class of each example."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Predicts a number, with the parameters of `Classifier`.

    A binary program's logit is trained under `squared_loss` instead. It learns y at a mean of 0 and
    a deviation of 1, so `predict` gives `y_mean_ + y_scale_ * model_.predict(X)`. A program that is
    made for numbers, such as "auto" or "mf", learns y as it is.
    """

    def fit(self, X: Table, y: npt.ArrayLike, sample_weight: npt.ArrayLike | None = None) -> Self:
        """Trains anew."""
        return self._learn(X, y, sample_weight, is_new=True, is_partial=False)

    def partial_fit(
        self, X: Table, y: npt.ArrayLike, sample_weight: npt.ArrayLike | None = None
    ) -> Self:
        """Trains on for one epoch. The first call settles the schema and the scale of y."""
        is_new = not self.__sklearn_is_fitted__()
        return self._learn(X, y, sample_weight, is_new=is_new, is_partial=True)

    def _learn(
        self,
        X: Table,
        y: npt.ArrayLike,
        sample_weight: npt.ArrayLike | None,
        *,
        is_new: bool,
        is_partial: bool,
    ) -> Self:
        columns = self._columns(X, reset=is_new)
        values = check_array(self._labels(y), ensure_2d=False, dtype=np.float64, input_name="y")
        program = None
        if is_new:
            program = self._load_program({"label": "value"}, is_partial=is_partial)
            mean, scale = 0.0, 1.0
            losses = program._native.losses()
            if len(losses) == 1 and losses[0].kind == "binary":
                swap = {
                    f"{losses[0].name}.type": "squared_loss",
                    "predict.output": losses[0].scores,
                }
                program = Program.parse(program.text, swap)
                mean, scale = float(values.mean()), float(values.std()) or 1.0
        else:
            mean, scale = self.y_mean_, self.y_scale_
        self._train(
            program, columns, [(values - mean) / scale], sample_weight, is_partial=is_partial
        )
        self.y_mean_: float = mean
        self.y_scale_: float = scale
        return self

    def predict(self, X: Table) -> _Floats:
        """A number for each example."""
        scores = self._scores(X)[:, 0]
        return self.y_mean_ + self.y_scale_ * scores
