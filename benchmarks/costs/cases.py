"""The pairs of commands to compare."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from costs.inputs import SPELLINGS, Inputs
from peers.process import run


@dataclass(frozen=True)
class Command:
    """The arguments of a run. Its folder `out` starts as a copy of `start`, or else absent."""

    words: list[object]
    start: Path | None = None


@dataclass(frozen=True)
class Case:
    what: str
    against: str
    # The command, and then what it is compared with.
    commands: Callable[[Inputs], tuple[Command, Command]]


def _train(inputs: Inputs, model: str, data: Path, *flags: str) -> Command:
    return Command(["train", model, f"--train={data}", f"--out={inputs.folder / 'out'}", *flags])


def _trained(inputs: Inputs, name: str, model: str, data: Path, *flags: str) -> Path:
    return inputs.made(
        name,
        lambda path: run(inputs.binary, "train", model, f"--train={data}", f"--out={path}", *flags),
    )


def _model(model: str, inputs: Inputs) -> tuple[Command, Command]:
    return _train(inputs, model, inputs.log()), _train(inputs, "lr", inputs.log())


def _recommender(model: str, label: str, inputs: Inputs) -> tuple[Command, Command]:
    data = inputs.events(10, inputs.rows // 5)
    return (
        _train(inputs, model, data, f"--label={label}", "--ignore=purchase" * (label == "click")),
        _train(inputs, "lr", data, "--label=click", "--ignore=purchase"),
    )


def _flags(model: str, flags: list[str], inputs: Inputs) -> tuple[Command, Command]:
    return _train(inputs, model, inputs.log(), *flags), _train(inputs, model, inputs.log())


def _files(
    data: Callable[[Inputs], Path], plain: Callable[[Inputs], Path], *flags: str
) -> Callable[[Inputs], tuple[Command, Command]]:
    return lambda inputs: (
        _train(inputs, "lr", data(inputs), *flags),
        _train(inputs, "lr", plain(inputs)),
    )


def _scoring(command: str, model: str, inputs: Inputs) -> tuple[Command, Command]:
    saved = _trained(inputs, f"{model}.model", model, inputs.log())
    return Command([command, saved, f"--data={inputs.log()}"]), _train(inputs, "lr", inputs.log())


def _chain(deltas: int, inputs: Inputs) -> Command:
    flags = ["--batch_size=1", "--save_every=1", f"--deltas={deltas}"]
    return _train(inputs, "fm", inputs.keys(10 * deltas), *flags)


def _delta_export(keys: int, inputs: Inputs) -> Command:
    def make(exports: Path) -> None:
        flags = [f"--out={model}", "--deltas=9"]
        run(inputs.binary, "train", "fm", f"--train={inputs.keys(keys)}", *flags)
        run(inputs.binary, "export", model, f"--out={exports}")
        run(inputs.binary, "train", "fm", f"--train={inputs.keys(30)}", f"--resume={model}", *flags)

    model = inputs.folder / f"keys{keys}.model"
    exports = inputs.made(f"keys{keys}.exports", make)
    return Command(["export", model, f"--out={inputs.folder / 'out'}", "--deltas=9"], exports)


def _on_wide(model: str, inputs: Inputs) -> tuple[Command, Command]:
    data = inputs.wide(1000, 2048)
    return _train(inputs, model, data), _train(inputs, "deepfm", data)


def _long_lists(inputs: Inputs) -> tuple[Command, Command]:
    data = inputs.events(1000, 4096)
    return (
        _train(inputs, "din", data, "--label=click"),
        _train(inputs, "deepfm", data, "--label=click"),
    )


def _tenfold(make: Callable[[int, Inputs], Command], size: int, what: str) -> Case:
    return Case(
        f"{10 * size:,} {what}",
        f"{size:,}",
        lambda inputs: (make(10 * size, inputs), make(size, inputs)),
    )


def _spelt(form: str) -> Callable[[Inputs], Path]:
    return lambda inputs: inputs.spelt(form)


def _flag_case(model: str, *flags: str) -> Case:
    return Case(f"`{model} {' '.join(flags)}`", "without", partial(_flags, model, list(flags)))


_CLICK_MODELS = "fm ffm deepfm wide_deep dcn_v2 dlrm ctr_dnn final_mlp auto"
_LABELS = {"din": "click", "two_tower": "click", "mf": "click", "mmoe": "click,purchase"}
_SLOT_FORMATS = [form for form in SPELLINGS if "csv" not in form and form != "jsonl"]

CASES: dict[str, Case] = {
    **{m: Case(f"`{m}`", "`lr`", partial(_model, m)) for m in _CLICK_MODELS.split()},
    **{
        m: Case(f"`{m}`, on events", "`lr`", partial(_recommender, m, label))
        for m, label in _LABELS.items()
    },
    **{
        f"{command}_{m}": Case(
            f"`{command}` of `{m}`", "training `lr`", partial(_scoring, command, m)
        )
        for command in ("predict", "eval")
        for m in ("lr", "deepfm")
    },
    "csv": Case("CSV", "Criteo text", _files(_spelt("csv"), Inputs.log)),
    "gzip": Case("gzip", "Criteo text", _files(Inputs.gzipped, Inputs.log)),
    "jsonl": Case("JSON Lines", "Criteo text", _files(_spelt("jsonl"), Inputs.log)),
    **{
        form: Case(f"`{form}`", "its ids as CSV", _files(_spelt(form), _spelt("ids.csv")))
        for form in _SLOT_FORMATS
    },
    "bad_lines": Case(
        "a fifth of the lines bad",
        "none",
        _files(Inputs.with_bad_lines, Inputs.log, "--max_bad_lines=100000000"),
    ),
    "standardise": _flag_case("lr", "--standardise=I1-I13"),
    "buckets": _flag_case("lr", "--buckets=I1-I13"),
    "cross": _flag_case("lr", "--cross=C1*C2,C3*C4"),
    "holdout": _flag_case("lr", "--holdout=0.1"),
    "shuffle": _flag_case("lr", "--shuffle_buffer=100000"),
    "max_keys_lr": _flag_case("lr", "--set=weights.table.max_keys=100000"),
    "max_keys_fm": _flag_case("fm", "--set=embeddings.table.max_keys=100000"),
    "max_keys_small": _flag_case("fm", "--set=embeddings.table.max_keys=20000"),
    "columns": _tenfold(
        lambda n, inputs: _train(inputs, "lr", inputs.wide(n, 100)), 3000, "columns"
    ),
    "flagged_columns": _tenfold(
        lambda n, inputs: _train(inputs, "lr", inputs.wide(n, 100), f"--categorical=2-{n}"),
        3000,
        "columns that a flag names",
    ),
    "namespaces": _tenfold(
        lambda n, inputs: _train(inputs, "lr", inputs.namespaces(n)),
        300,
        "namespaces, 5 in a row",
    ),
    "chain": _tenfold(_chain, 50, "deltas in a chain"),
    "delta_export": _tenfold(_delta_export, 300_000, "keys, of which an export's delta has 30"),
    **{
        f"wide_{m}": Case(f"`{m}` on 1,000 columns", "`deepfm`", partial(_on_wide, m))
        for m in ("ffm", "dcn_v2")
    },
    "long_lists": Case("`din` on lists of 1,000", "`deepfm`", _long_lists),
}


def prepare(command: Command, out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    if command.start:
        shutil.copytree(command.start, out)
