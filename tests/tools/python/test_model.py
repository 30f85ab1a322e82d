import copy
import json
import os
import pickle
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hedgerow


def test_saves_what_the_command_saves(visits, command, printed):
    command(
        "train deepfm --train=visits.csv --buckets=price --cross=user*town --seed=3 --epochs=2 "
        "--batch_size=64 --shuffle_buffer=100 --set=fc1.size=8 --set=embeddings.table.shards=4 "
        "--out=command"
    )
    overrides = {"fc1.size": 8, "embeddings.table.shards": np.int64(4)}
    for number, data in enumerate(["visits.csv", [Path("visits.csv")], visits]):
        model = hedgerow.Model(
            "deepfm", overrides=overrides, seed=3, buckets="price", cross=[("user", "town")]
        )
        result = model.train(data, epochs=np.int32(2), batch_size=64, shuffle_buffer=100)
        assert (result.examples, result.seed) == (1800, 3)
        model.save(f"python{number}")
        # Only the manifest tells which files the examples came from.
        skipped = ["--exclude=manifest", "--exclude=hedgerow-current"] if data is visits else []
        subprocess.run(["diff", "--recursive", "command", f"python{number}", *skipped], check=True)
        assert json.loads(command(f"diff command python{number} --json"))["equal"]
        assert_array_equal(model.predict(data), printed("predict command --data=visits.csv"))


def test_evaluates_the_commands_model_with_labels_apart(visits, command):
    command("train fm --train=visits.csv --dense=price --out=model")
    expected = json.loads(command("eval model --data=visits.csv --json"))
    model = hedgerow.Model.load("model")
    evaluation = model.evaluate(visits.drop(columns="click"), visits.click.to_numpy())
    assert evaluation.examples == 900
    assert (evaluation["auc"], evaluation["logloss"]) == (expected["auc"], expected["logloss"])
    assert "auc" not in model.evaluate(visits[visits.click == 1]).metrics


def test_reads_the_rows_that_the_command_exports(model, command):
    model.save("model")
    lines = [line.split() for line in command("export_rows model --out=-").splitlines()]
    keys, weights = model.rows()
    assert weights.shape == (33, 17)
    assert keys.tolist() == [int(line[0]) % 2**64 for line in lines]
    assert_array_equal(weights, np.array([line[1:] for line in lines], dtype=np.float32))
    assert model.key("town", None) in keys
    assert model.key("user", "u7") in keys
    assert model.key("user", "nobody") not in keys


def test_a_pickle_trains_on_as_its_original_does(model, visits):
    twins = [pickle.loads(pickle.dumps(model)), copy.deepcopy(copy.deepcopy(model))]
    before = model.predict(visits)
    model.train(visits)
    for twin in twins:
        assert_array_equal(twin.predict(visits), before)
        twin.train(visits)
        assert_array_equal(twin.predict(visits), model.predict(visits))


def test_threads_share_a_model(model, visits):
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda _: model.predict(visits), range(12))
    assert_array_equal(list(parts), [model.predict(visits)] * 12)


def test_releases_the_gil_and_stops_on_ctrl_c(model):
    """The pipe never ends, and only a thread that gets the GIL during training can feed it."""
    os.mkfifo("endless.csv")
    header, *lines = Path("visits.csv").read_bytes().splitlines(keepends=True)
    before = model.predict("visits.csv")
    stopped = threading.Event()

    def feed():
        with Path("endless.csv").open("wb") as pipe:
            # Far more than reading runs ahead, so some steps have been taken.
            pipe.write(header + b"".join(lines) * 400)
            pipe.flush()
            signal.raise_signal(signal.SIGINT)
            stopped.wait()

    feeder = threading.Thread(target=feed, daemon=True)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    feeder.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.train("endless.csv")
    finally:
        stopped.set()
        signal.signal(signal.SIGINT, handler)
    feeder.join()
    assert not np.array_equal(model.predict("visits.csv"), before)


def test_raises_the_librarys_errors(model, visits):
    Path("bad.csv").write_bytes(b"click,price,user,town\n1,2,a,b\n0,dear,a,b\n")
    with pytest.raises(hedgerow.InputError, match=r"bad\.csv:3.*price.*dear") as caught:
        model.train("bad.csv")
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), ValueError)
    with pytest.raises(hedgerow.InputError, match="deepfm"):
        hedgerow.Model("deep_fm")
    with pytest.raises(hedgerow.InputError, match="not been trained"):
        hedgerow.Model("fm").predict(visits)
    wild = hedgerow.Model("fm", dense="price", overrides={"train.optimizer.learning_rate": 1e38})
    with pytest.raises(hedgerow.Error, match=r"NaN|infinite|finite") as caught:
        wild.train(visits, batch_size=10)
    assert not isinstance(caught.value, hedgerow.InputError)


def test_refuses_wrong_settings_by_name(model, visits):
    with pytest.raises(TypeError, match=r"'dence'.*dense"):
        hedgerow.Model("fm", dence="price")
    with pytest.raises(TypeError, match="'epoch'"):
        model.train(visits, epoch=2)
    with pytest.raises(hedgerow.InputError, match=r"`epochs` is '1\.5'.*whole number"):
        model.train(visits, epochs=1.5)
    with pytest.raises(hedgerow.InputError, match="`seed` is '-1'"):
        hedgerow.Model("fm", seed=-1)
    with pytest.raises(hedgerow.InputError, match="`batch_size` is '0'"):
        model.predict(visits, batch_size=0)


def test_warns_of_skipped_lines_at_the_callers_line(model):
    Path("odd.txt").write_text("click;price;user;town\n1;2,5;a;b\n0;dear;a;b\n")
    files = hedgerow.Files("odd.txt", separator=";", decimal=",", max_bad_lines=1)
    with pytest.warns(hedgerow.DataWarning) as caught:
        assert model.train(files).examples == 1
    assert any("dear" in str(warning.message) for warning in caught)
    assert {warning.filename for warning in caught} == {__file__}


def test_a_plugin_adds_its_operator(visits, build):
    text = hedgerow.Program.load("deepfm").text.replace('type: "sigmoid"', 'type: "swish"')
    with pytest.raises(hedgerow.InputError, match="swish"):
        hedgerow.Model(hedgerow.Program.parse(text), dense="price").train(visits)
    hedgerow.load_plugin(build / "swish_plugin.so")
    model = hedgerow.Model(hedgerow.Program.parse(text), dense="price")
    model.train(visits)
    logit = model.predict(visits, fetch="logit")
    np.testing.assert_allclose(model.predict(visits), logit / (1 + np.exp(-logit)), atol=1e-6)
