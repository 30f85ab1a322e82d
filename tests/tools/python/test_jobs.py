"""The command's jobs, from Python."""

import inspect
import io
import json
import logging
import re
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hedgerow
from hedgerow import Model

# What only the command has, and why.
COMMANDS_LEFT_OUT = {"serve": "it owns a process: its port, signals and limits"}
FLAGS_LEFT_OUT = {
    "json": "results are Python values",
    "plugin": "it is hedgerow.load_plugin",
    "v": "status lines go to the `logging` module",
    "profile": "it times a whole process, whose other threads Python does not own",
    "rank_timeout": "only the command runs under MPI",
    "ids": "predictions come as an array, in the order of the data",
    "raw_ids": "the same",
}
OTHER_NAMES = {"set": "overrides", "train": "data", "from": "from_"}
# The other commands are functions of the same names.
METHODS = {
    "train": [Model.__init__, Model.train],
    "daily": [Model.__init__, Model.daily],
    "eval": [Model.load, Model.evaluate],
    "predict": [Model.load, Model.predict],
}


def test_python_has_every_command_and_flag(command):
    commands = re.findall(r"^  (\w+)  ", command("--help"), re.M)
    assert len(commands) >= 25
    left_out = set()
    for name in commands:
        if name in COMMANDS_LEFT_OUT:
            continue
        flags = set(re.findall(r"^  --(\w+)", command(f"{name} --help"), re.M))
        functions = METHODS.get(name) or [getattr(hedgerow, name)]
        keywords = {key for one in functions for key in inspect.signature(one).parameters}
        lacking = {flag for flag in flags if OTHER_NAMES.get(flag, flag) not in keywords}
        # Here it is only for the file of --profile.
        lacking -= {"overwrite"} if name == "predict" else set()
        assert lacking <= set(FLAGS_LEFT_OUT), name
        left_out |= lacking
    assert left_out == set(FLAGS_LEFT_OUT)
    assert "patience: Stop after N epochs" in Model.train.__doc__


def test_stops_early_and_logs_as_the_command_does(visits, command):
    expected = json.loads(
        command(
            "train fm --train=visits.csv --dense=price --batch_size=16 --holdout=0.2 --epochs=200 "
            "--patience=2 --stop_on=logloss --out=command --json"
        )
    )
    assert expected["best_epoch"] < expected["epochs"] < 200
    options = {"batch_size": 16, "holdout": 0.2, "epochs": 200, "patience": 2, "stop_on": "loss"}
    files = {"out": "python", "log": "log.jsonl", "tensorboard": "events", "report": "page.html"}
    for more in [{}, files]:
        model = Model("fm", dense="price")
        result = model.train("visits.csv", **options, **more)
        assert (result.epochs, result.best_epoch) == (expected["epochs"], expected["best_epoch"])
        assert result.evaluation["auc"] == expected["eval"]["auc"]
        assert_array_equal(model.predict(visits), Model.load("command").predict(visits))
    assert hedgerow.diff("command", "python")["equal"]
    assert json.loads(Path("log.jsonl").read_text().splitlines()[-1])["event"] == "end"
    assert "<svg" in Path("page.html").read_text()
    assert list(Path("events").iterdir())


def test_a_callback_sees_each_epoch_on_the_callers_thread(visits):
    seen = []
    held = visits[700:]
    model = Model("fm", label="click", dense="price")
    result = model.train(
        visits[:700],
        eval=(held.drop(columns="click"), held.click),
        epochs=3,
        batch_size=50,
        callback=lambda progress: seen.append((threading.get_ident(), progress)),
    )
    assert {thread for thread, _ in seen} == {threading.get_ident()}
    ends = [progress for _, progress in seen if progress.ends_epoch]
    assert [(one.epoch, one.examples, one.step) for one in ends] == [
        (epoch, 700 * epoch, 14 * epoch) for epoch in (1, 2, 3)
    ]
    assert ends[0].evaluation["logloss"] > ends[2].evaluation["logloss"]
    assert ends[2].evaluation == result.evaluation == model.evaluate(held)


def test_a_callback_that_raises_stops_a_run_that_can_be_resumed(visits):
    def stop(progress):
        if progress.ends_epoch and progress.epoch == 2:
            raise StopIteration

    whole = Model("fm", dense="price")
    whole.train("visits.csv", epochs=4, batch_size=50)
    with pytest.raises(StopIteration):
        Model("fm", dense="price").train(
            "visits.csv", epochs=4, batch_size=50, out="model", callback=stop
        )
    resumed = Model("fm")
    assert resumed.train("visits.csv", resume="model").examples == 1800
    assert_array_equal(resumed.predict(visits), whole.predict(visits))


def test_a_callback_that_uses_its_model_is_refused(model, visits):
    with pytest.raises(hedgerow.Error, match="callback cannot use"):
        model.train(visits, callback=lambda _: model.predict(visits))
    assert len(model.predict(visits)) == 900


def test_draws_a_bar_and_takes_it_away(model, visits, monkeypatch, caplog):
    monkeypatch.setattr("sys.stderr", stream := io.StringIO())
    model.train(visits)
    assert stream.getvalue() == ""
    with caplog.at_level(logging.INFO, "hedgerow"):
        model.train("visits.csv", epochs=2, progress=True, out="model")
    *_, bar, blank, rest = stream.getvalue().split("\r")
    assert re.match(r"\[=+ *\] \d+%  epoch 2/2  1,800 examples", bar)
    assert (blank, rest) == (" " * len(bar), "")
    assert any(line.startswith("Saved model") for line in caplog.messages)


def test_saves_on_the_way(visits):
    model = Model("lr", dense="price")
    model.train("visits.csv", batch_size=100, out="model", save_every=3, keep=9, deltas=9)
    kept = hedgerow.verify("model")["generations"]
    assert [one["step"] for one in kept][:2] == [3, 6]
    assert [one["kind"] for one in kept][:2] == ["full", "delta"]


def test_daily_trains_on_each_row_once(visits, command):
    Path("logs").mkdir()
    model = Model("fm", dense="price")
    for day in range(3):
        visits[300 * day : 300 * (day + 1)].to_csv(f"logs/2024-03-0{day + 1}.csv", index=False)
        assert model.daily("logs", "python", export="serving", deltas=4).examples == 300
    assert Model("fm").daily("logs", "python").examples == 0
    command("daily fm --dense=price --train=logs --out=command")
    assert hedgerow.diff("command", "python")["equal"]
    assert_array_equal(Model.load("serving").predict(visits), model.predict(visits))
    hedgerow.rollback("python", day=True)
    assert Model("fm").daily("logs", "python").examples == 300
    model.train(visits)
    with pytest.raises(hedgerow.InputError, match="save it first"):
        model.daily("logs", "python")


def test_exports_deltas_that_a_copy_can_follow(model, visits):
    assert model.export("serving", precision="fp16", deltas=3)["tables"]["embeddings"] == {
        "precision": "fp16",
        "weight_bytes": 34,
    }
    hedgerow.merge("serving", out="copy")
    model.train(visits[:5])
    report = model.export("serving", deltas=3)
    assert report["delta"]
    assert 0 < report["written"] < 10
    hedgerow.apply("copy", "serving/hedgerow-000002")
    np.testing.assert_allclose(Model.load("copy").predict(visits), model.predict(visits), atol=1e-3)
    model.save("model")
    Model.load("model").export("again", precision="fp16")
    assert_array_equal(Model.load("again").predict(visits), Model.load("copy").predict(visits))


def test_a_delta_after_another_job_has_every_change(model, visits):
    model.save("model", deltas=5)
    model.train(visits)
    model.inspect()
    model.train(visits[:1])
    model.save("model", deltas=5)
    assert_array_equal(Model.load("model").rows().weights, model.rows().weights)


def test_edits_in_memory_as_the_command_edits_a_folder(visits, command):
    model = Model("deepfm", dense="price")
    model.train(visits, out="model")
    command("prune model --ratio=0.8 --max_rows=20 --out=command")
    report = model.prune(ratio=0.8, max_rows=20)
    assert report["removed_keys"] == 13
    assert "Removed 13 rows" in str(report)
    assert_array_equal(model.predict(visits), Model.load("command").predict(visits))
    assert hedgerow.inspect("model")["tables"]["embeddings"]["keys"] == 33

    model.train(visits)
    weights = model.inspect()["params"]["fc2.w"]
    assert weights["nonzeros"] < weights["size"] / 2
    hedgerow.export_rows("model", "rows.npy")
    assert model.import_rows("rows.npy") == {"added": 0, "replaced": 33}
    assert_array_equal(model.rows().weights, Model.load("model").rows().weights)
    sweep = model.prune(sensitivity=[0.5, 1], data=visits)
    assert [entry["ratio"] for entry in sweep["overall"]] == [0.5, 1]
    for _ in range(2):
        model.train(visits[visits.user == "u7"], end_day=True)
    assert model.shrink(days=1)["removed_keys"] >= 29


def test_gives_and_erases_rows_by_their_real_ids(model):
    keys, weights = model.rows()
    found = model.rows(column="user", ids=["u7", "nobody", "u3"])
    assert_array_equal(found.weights[0], weights[keys == model.key("user", "u7")][0])
    assert np.isnan(found.weights).all(axis=1).tolist() == [False, True, False]
    model.save("model")
    assert hedgerow.erase("model", text="user:u7")["removed_keys"] == 1
    assert hedgerow.erase("model", keys=found.keys)["removed_keys"] == 1
    assert np.isnan(Model.load("model").rows(column="user", ids=["u7", "u3"]).weights).all()


def test_describes_data_programs_and_operators(model, visits, command):
    assert hedgerow.schema("visits.csv", dense="price") == command(
        "schema visits.csv --dense=price"
    )
    assert 'name: "price"' in hedgerow.schema(visits)
    model.save("model")
    assert model.schema() == hedgerow.schema("model") == command("schema model")
    assert hedgerow.graph(model.program) == command("graph fm")
    assert hedgerow.check("fm", expand=True) == command("check fm --expand")
    assert hedgerow.ops("fc") == command("ops fc")
    assert hedgerow.synth(rows=3, seed=5) == command("synth --rows=3 --seed=5")


def test_runs_a_program_on_arrays():
    program = hedgerow.ProgramBuilder("twice").var("x", shape=[-1, 2]).op("add", ["x", "x"], "y")
    steps = hedgerow.run(program.build(), [{"x": np.eye(2)}, {"x": [[3, 4]]}], fetch="y")
    assert [step["y"] for step in steps] == [[[2, 0], [0, 2]], [[6, 8]]]


def test_messages_name_keywords(model, visits, build):
    with pytest.raises(hedgerow.InputError, match="`patience` needs `eval` or `holdout`"):
        model.train(visits, patience=2, epochs=3)
    with pytest.raises(hedgerow.InputError, match="`out=MODEL`"):
        hedgerow.prune("model", ratio=0.5)
    # A user's own text stays as it is.
    with pytest.raises(hedgerow.InputError, match=r"`label`.*'a --b'"):
        Model("fm", label=["a --b"]).train(visits)
    words = [build / "hedgerow", "train", "fm", "--train=visits.csv", "--patience=2"]
    refusal = subprocess.run(words, stderr=subprocess.PIPE, text=True, check=False).stderr
    assert "--patience needs --eval or --holdout" in refusal
