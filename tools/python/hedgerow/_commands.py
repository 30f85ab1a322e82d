"""The commands that work on folders and files. A keyword means what the flag of its name does."""

import json
import pathlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import cache
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from hedgerow import _native
from hedgerow._data import Data, Files, native_data
from hedgerow._errors import Error, InputError
from hedgerow._keywords import Keywords
from hedgerow._observer import Observer
from hedgerow._program import Program
from hedgerow._results import Report
from hedgerow._values import Path, path_text

_Function = TypeVar("_Function", bound=Callable[..., Any])


@cache
def _keywords(command: str) -> Keywords:
    return Keywords(_native.command_options(command))


def _command(function: _Function) -> _Function:
    return _keywords(function.__name__).describe(function)


@contextmanager
def _scratch_file(name: str, lines: Iterable[str]) -> Iterator[pathlib.Path]:
    """Errors call it by `name` alone."""
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, name)
        with path.open("w", encoding="utf-8") as file:
            file.writelines(lines)
        try:
            yield path
        except Error as error:
            error.args = (str(error).replace(str(path), name),)
            raise


def _call(
    command: str,
    operands: Iterable[Program | Path],
    options: Mapping[str, object],
    data: _native.Files | _native.Columns | None = None,
) -> tuple[str, str]:
    """Gives the text and the JSON of the command's report."""
    with ExitStack() as stack, Observer() as observer:
        paths = [
            path_text(stack.enter_context(_scratch_file("program", [operand.text])))
            if isinstance(operand, Program)
            else path_text(operand)
            for operand in operands
        ]
        values = _keywords(command).values(options)
        return _native.run_command(command, paths, data, values, observer)


@_command
def schema(data: Data, **options: Any) -> str:
    """A guess at the columns of the data, to edit; or the schema of a model's folder."""
    native = native_data(data)
    if isinstance(native, list):
        return _call("schema", native, options)[0]
    for field in fields(Files):
        if options.get(field.name) is not None:
            raise InputError(f"`{field.name}` is for data that is given by its paths")
    return _call("schema", [], options, native)[0]


@_command
def explain(model: Path, data: Data, **options: Any) -> Report:
    """Each column's importance to a saved model, on data that it has not been trained on."""
    return Report(*_call("explain", [model], options | {"data": data}))


@_command
def synth(**options: Any) -> str:
    """Writes a Criteo-shaped click log with a planted signal to `out`, or else returns it."""
    return _call("synth", [], options)[0]


@_command
def run(
    program: Program | Path,
    feed: Path | Iterable[Mapping[str, object]] | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Runs a step for each dict of `feed`, or line of that file, and gives what each fetched."""
    with ExitStack() as stack:
        if feed is not None and not isinstance(feed, str | PathLike):
            steps = [feed] if isinstance(feed, Mapping) else feed
            lines = (json.dumps(step, default=_as_list) + "\n" for step in steps)
            feed = stack.enter_context(_scratch_file("feed", lines))
        text, _ = _call("run", [program], options | {"feed": feed})
    return [json.loads(line) for line in text.split("\n")[:-1]]


def _as_list(value: object) -> object:
    if not isinstance(value, np.generic) and not hasattr(value, "__array__"):
        raise TypeError(f"a feed holds numbers, lists and arrays, but not {value!r}")
    return np.asarray(value).tolist()


@_command
def check(program: Program | Path, **options: Any) -> str:
    """Checks a program without running it."""
    text = _call("check", [program], options)[0]
    if isinstance(program, Program) and not options.get("expand"):
        return "program" + text[text.rindex(" is valid") :]
    return text


@_command
def graph(program: Program | Path, **options: Any) -> str:
    """A program as a Graphviz graph."""
    return _call("graph", [program], options)[0]


@_command
def ops(name: str = "", **options: Any) -> str:
    """Lists the operators, optimizers, initializers and hooks, or describes one."""
    return _call("ops", [name], options)[0]


@_command
def inspect(model: Path, **options: Any) -> Report:
    """A saved model's tables and parameters, or the row of one key."""
    return Report(*_call("inspect", [model], options))


@_command
def diff(a: Path, b: Path, **options: Any) -> Report:
    """Compares the contents of two saved models."""
    return Report(*_call("diff", [a, b], options))


@_command
def verify(model: Path, **options: Any) -> Report:
    """Checks every byte and record of each generation that a model keeps."""
    return Report(*_call("verify", [model], options))


@_command
def export(model: Path, out: Path, **options: Any) -> Report:
    """Writes what serving needs of a saved model, in full or as a delta."""
    return Report(*_call("export", [model], options | {"out": out}))


@_command
def apply(model: Path, *deltas: Path, **options: Any) -> None:
    """Adds deltas or full saves to a model, in order: all of them or none."""
    _call("apply", [model, *deltas], options)


@_command
def merge(model: Path, **options: Any) -> None:
    """Folds a model's deltas into one full save, to which later deltas still apply."""
    _call("merge", [model], options)


@_command
def rollback(model: Path, **options: Any) -> None:
    """Goes back one save, or to a kept generation, and removes the later ones."""
    _call("rollback", [model], options)


@_command
def prune(model: Path, **options: Any) -> Report:
    """Removes a saved model's smallest weights or rows, or measures what that would cost."""
    return Report(*_call("prune", [model], options))


@_command
def erase(model: Path, **options: Any) -> Report:
    """Removes chosen keys from every state that a model's folder keeps."""
    return Report(*_call("erase", [model], options))


@_command
def shrink(model: Path, **options: Any) -> Report:
    """Removes the keys that have long gone unseen from a saved model."""
    return Report(*_call("shrink", [model], options))


@_command
def import_rows(model: Path, from_: Path, **options: Any) -> Report:
    """Adds or replaces the rows of a saved model's table, from text or from .npy."""
    return Report(*_call("import_rows", [model], options | {"from_": from_}))


@_command
def export_rows(model: Path, out: Path, **options: Any) -> str:
    """Writes the keys and weights of a table as text or as .npy. For "-", it returns the text."""
    return _call("export_rows", [model], options | {"out": out})[0]


@_command
def import_legacy(model_or_program: Program | Path, path: Path, **options: Any) -> Report:
    """Loads legacy Paddle parameter files into a model, or makes one from a program."""
    return Report(*_call("import_legacy", [model_or_program, path], options))


@_command
def export_legacy(model: Path, out: Path, **options: Any) -> None:
    """Writes a model's parameters as legacy Paddle parameter files."""
    _call("export_legacy", [model], options | {"out": out})
