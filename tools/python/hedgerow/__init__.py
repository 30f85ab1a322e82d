"""Hedgerow: train and score sparse models, such as FM and DeepFM, on files, arrays and frames.

Start with `Model`. The commands on folders and files are functions of the same names, and the
estimators for scikit-learn are in `hedgerow.sklearn`.
"""

from hedgerow import _native
from hedgerow._builder import ProgramBuilder
from hedgerow._commands import (
    apply,
    check,
    diff,
    erase,
    explain,
    export,
    export_legacy,
    export_rows,
    graph,
    import_legacy,
    import_rows,
    inspect,
    merge,
    ops,
    prune,
    rollback,
    run,
    schema,
    shrink,
    synth,
    verify,
)
from hedgerow._data import Data, Files
from hedgerow._errors import DataWarning, Error, InputError
from hedgerow._model import Model
from hedgerow._program import Program, load_plugin
from hedgerow._results import Evaluation, Progress, Report, Rows, TrainResult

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
    "Progress",
    "Report",
    "Rows",
    "TrainResult",
    "apply",
    "check",
    "diff",
    "erase",
    "explain",
    "export",
    "export_legacy",
    "export_rows",
    "graph",
    "import_legacy",
    "import_rows",
    "inspect",
    "load_plugin",
    "merge",
    "ops",
    "prune",
    "rollback",
    "run",
    "schema",
    "shrink",
    "synth",
    "verify",
]
