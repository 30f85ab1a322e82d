"""Hedgerow: train and score sparse models, such as FM and DeepFM, on files, arrays and frames.

Start with `Model`. The estimator for scikit-learn is `hedgerow.sklearn.Classifier`.
"""

from hedgerow import _native
from hedgerow._builder import ProgramBuilder
from hedgerow._data import Data, Files
from hedgerow._errors import DataWarning, Error, InputError
from hedgerow._model import Evaluation, Model, Rows, TrainResult
from hedgerow._program import Program, load_plugin

__version__: str = _native.version()

__all__ = [
    "Data",
    "DataWarning",
    "Error",
    "Evaluation",
    "Files",
    "InputError",
    "Model",
    "Program",
    "ProgramBuilder",
    "Rows",
    "TrainResult",
    "load_plugin",
]
