"""An estimator for scikit-learn, which must be installed to import this module."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, cast

import numpy as np
import numpy.typing as npt
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from hedgerow._data import Table, named_columns
from hedgerow._errors import InputError
from hedgerow._model import Model
from hedgerow._program import Overrides, Program
from hedgerow._settings import Names, Path, RunSettings, SchemaSettings, list_names

__all__ = ["Classifier"]


def _unused_name(name: str, taken: Iterable[str]) -> str:
    lower_case = {other.lower() for other in taken}
    while name in lower_case:
        name += "_"
    return name


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Trains a program on a frame or an array. The parameters are those of `Model` and its `train`.

    Unless `dense`, `standardise` or `buckets` is given, columns of floats are standardised. All
    other columns are categorical. `column_settings` holds any further ones of `Model`,
    such as `{"cross": "user*town"}`. After `fit`, `model_` is the `Model`.
    """

    def __init__(
        self,
        program: Program | Path = "fm",
        *,
        overrides: Overrides | None = None,
        dense: Names | None = None,
        standardise: Names | None = None,
        buckets: Names | None = None,
        ignore: Names | None = None,
        column_settings: Mapping[str, Any] | None = None,
        epochs: int = 1,
        batch_size: int = 1024,
        shuffle_buffer: int | None = None,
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
        self.epochs = epochs
        self.batch_size = batch_size
        self.shuffle_buffer = shuffle_buffer
        self.seed = seed
        self.threads = threads
        self.place = place

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _run(self) -> RunSettings:
        return {"threads": self.threads, "place": self.place}

    def _schema(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        own = ("dense", "standardise", "buckets", "ignore")
        schema = {name: getattr(self, name) for name in own} | dict(self.column_settings or {})
        if all(schema.get(name) is None for name in ("dense", "standardise", "buckets", "schema")):
            roles = ("categorical", "ignore", "list", "id", "hour", "weekday", "time", "weight")
            given = (schema[role] for role in roles if schema.get(role) is not None)
            named = {name for names in given for name in list_names(names)}
            schema["standardise"] = [
                name
                for number, (name, values) in enumerate(columns.items(), 1)
                if getattr(getattr(values, "dtype", None), "kind", None) == "f"
                and name not in named
                and (str(number) not in named or str(number) in columns)
            ]
        return schema

    def fit(self, X: Table, y: npt.ArrayLike, sample_weight: npt.ArrayLike | None = None) -> Self:
        """Trains a new model. More than two classes need a program with an output for each."""
        named = named_columns(X)
        columns = dict(named)
        if len(columns) != len(named):
            raise InputError("two columns of X have the same name")
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"y must have at least two classes, but has {len(classes)} class")

        schema = self._schema(columns)
        schema["label"] = [_unused_name("label", columns)]
        if sample_weight is not None:
            schema["weight"] = [weight := _unused_name("weight", columns)]
            columns[weight] = np.asarray(sample_weight, dtype=np.float64)
        model = Model(
            self.program, overrides=self.overrides, seed=self.seed, **cast(SchemaSettings, schema)
        )
        run: RunSettings = {**self._run(), "batch_size": self.batch_size}
        try:
            model.train(
                columns, codes, epochs=self.epochs, shuffle_buffer=self.shuffle_buffer, **run
            )
        except InputError as error:
            if len(classes) > 2:
                error.add_note(f"y has {len(classes)} classes, so the program must output as many.")
            raise
        self.classes_, self.model_ = classes, model
        return self

    def predict_proba(self, X: Table) -> npt.NDArray[np.float64]:
        """A column for each of `classes_`."""
        check_is_fitted(self)
        named = named_columns(X)
        columns: Any = X
        if not hasattr(X, "columns") and not isinstance(X, Mapping):
            validate_data(self, X, skip_check_array=True, reset=False)
            names = getattr(self, "feature_names_in_", [name for name, _ in named])
            columns = {name: values for name, (_, values) in zip(names, named, strict=True)}
        scores = self.model_.predict(columns, **self._run()).astype(np.float64)
        if scores.ndim == 1:
            scores = np.column_stack([1 - scores, scores])
        if scores.shape[1] != len(self.classes_):
            raise InputError(
                f"the program predicts {scores.shape[1]} classes, but y had {len(self.classes_)}"
            )
        return scores

    def predict(self, X: Table) -> npt.NDArray[Any]:
        """The likeliest class of each example."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])
