"""What Python's jobs leave and say when they are stopped, misused or run through a private copy."""

import logging
import os
import pickle
import stat
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import hedgerow
from hedgerow import InputError, Model


def test_ctrl_c_in_the_last_evaluation_leaves_a_finished_model(visits, monkeypatch):
    # The warning of a bad line comes while the evaluation reads.
    def interrupt(_observer, _note):
        raise KeyboardInterrupt

    Path("test.csv").write_text(pd.concat([visits] * 9).to_csv(index=False) + "1,2,3,4,5\n")
    model = Model("fm", dense="price")
    test = hedgerow.Files("test.csv", max_bad_lines=1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hedgerow._observer.Observer.note", interrupt)
        model.train("visits.csv", eval=test, out="model", callback=lambda _: None)
    assert_array_equal(Model.load("model").predict(visits), model.predict(visits))
    assert Model("fm").train("visits.csv", resume="model").examples == 900


def test_a_callback_gets_the_evaluation_of_a_single_epoch(visits):
    seen = []
    result = Model("fm", dense="price").train(visits, holdout=0.2, callback=seen.append)
    assert result.evaluation is not None
    assert [one.evaluation for one in seen if one.ends_epoch] == [result.evaluation]


@pytest.mark.parametrize("is_private", [False, True])
def test_what_a_private_copy_writes_has_the_readers_of_the_data(visits, is_private):
    Path("visits.csv").chmod(0o600 if is_private else 0o644)
    model = Model("fm", dense="price")
    umask = os.umask(0o022)
    try:
        model.train("visits.csv")
        model.prune(max_rows=5, out="pruned")
        model.export("serving", overrides={"train.optimizer.learning_rate": 0.1})
        model.prune(max_rows=5)
        model.save("edited")
    finally:
        os.umask(umask)
    for folder in ("pruned", "serving", "edited"):
        assert stat.S_IMODE(Path(folder).stat().st_mode) == (0o700 if is_private else 0o755)


def test_nothing_names_a_private_copy(model, visits, caplog):
    with caplog.at_level(logging.INFO, "hedgerow"):
        model.prune(max_rows=5)
    assert caplog.messages == []
    model.export("serving")
    model.train(visits, report="page.html")
    assert tempfile.gettempdir() not in Path("page.html").read_text()
    export = Model.load("serving")
    with pytest.raises(InputError, match=r"^serving: this is a serving export"):
        export.shrink(days=1)
    with pytest.raises(InputError, match=r"^the model is a serving export"):
        pickle.loads(pickle.dumps(export)).train(visits)


def test_nothing_names_the_file_of_a_program_or_a_feed():
    program = hedgerow.ProgramBuilder("twice").var("x", shape=[-1, 2]).op("add", ["x", "x"], "y")
    assert hedgerow.check(program.build()).startswith("program is valid. Operators: 1.")
    with pytest.raises(InputError, match=r"^feed:2: variable 'x'"):
        hedgerow.run(program.build(), [{"x": [[1, 2]]}, {"x": [[1]]}], fetch="y")
    with pytest.raises(InputError, match=r"^program:2: variable 'x'"):
        hedgerow.run(program.build(), fetch="y")


@pytest.mark.parametrize("keyword", ["out", "resume", "export", "report", "log", "tensorboard"])
@pytest.mark.parametrize("value", ["", True, False])
def test_a_path_must_be_one(model, visits, keyword, value):
    with pytest.raises(InputError, match=f"`{keyword}` must be a path"):
        model.train(visits, **{keyword: value})
    assert list(Path().iterdir()) == [Path("visits.csv")]


def test_keywords_with_no_effect_are_not_passed_over(model, visits):
    with pytest.raises(InputError, match="`keep` needs `out`"):
        model.prune(max_rows=5, keep=3)
    with pytest.raises(InputError, match="`deltas` needs `out`"):
        model.shrink(days=1, deltas=3)
    with pytest.raises(InputError, match="`separator` is for data that is given by its paths"):
        hedgerow.schema(hedgerow.Files("visits.csv"), separator=";")
    with pytest.warns(hedgerow.DataWarning, match="no effect without `out`"):
        model.train(visits, deltas=3)


def test_a_keyword_in_the_wrong_call_is_shown_its_place(model, visits):
    with pytest.raises(TypeError, match=r"'dense' here; it is one of Model\(\.\.\.\)"):
        model.train(visits, dense="price")
    with pytest.raises(TypeError, match=r"'epochs' here; it is one of Model\.train"):
        Model("fm", epochs=3)


def test_trains_with_a_standard_error_that_can_only_write(model, visits, monkeypatch):
    class Tee:
        def write(self, text):
            return len(text)

    monkeypatch.setattr("sys.stderr", Tee())
    assert model.train(visits).examples == 900


def test_a_callback_changes_no_bit_of_a_daily_model(visits):
    Path("logs").mkdir()
    for day in range(3):
        visits[300 * day : 300 * (day + 1)].to_csv(f"logs/2024-03-0{day + 1}.csv", index=False)
    seen = []
    plain = Model("ctr_dnn", dense="price").daily("logs", "plain", eval=visits)
    watched = Model("ctr_dnn", dense="price").daily(
        "logs", "seen", eval=visits, callback=seen.append
    )
    assert [one.evaluation.examples for one in seen if one.ends_epoch] == [900] * 3
    assert watched.evaluation == plain.evaluation
    assert hedgerow.diff("plain", "seen")["equal"]
