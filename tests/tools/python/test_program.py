import pickle

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hedgerow


def test_a_built_program_trains_in_python_and_in_the_command(visits, command, printed):
    table = {"optimizer": {"type": "adagrad", "learning_rate": 0.5}}
    program = (
        hedgerow.ProgramBuilder("linear")
        .data(label="label", sparse="ids", schema={"column": [{"name": "price", "role": "IGNORE"}]})
        .var("weights", type="SELECTED_ROWS", shape=[-1, 1], param=table)
        .op("lookup_sparse_table", ["weights", "ids"], "rows")
        .op("sequence_pool", "rows", "logit", level=0, pool="sum")
        .op("sigmoid", "logit", "prediction")
        .op("log_loss", ["logit", "label"], "loss")
        .train("loss", optimizer={"type": "sgd", "learning_rate": 1})
        .predict("prediction")
        .build()
    )
    program.save("linear.pbtxt")
    command("train linear.pbtxt --train=visits.csv --batch_size=30 --out=model")
    model = hedgerow.Model(pickle.loads(pickle.dumps(program)))
    model.train(visits, batch_size=30)
    assert model.evaluate(visits)["auc"] > 0.7
    assert_array_equal(model.predict(visits), printed("predict model --data=visits.csv"))


@given(st.text(min_size=1))
@example('x" } op { type: "relu')
@example("back\\\nslash # \0 7")
def test_text_stays_text(text):
    program = hedgerow.ProgramBuilder(text).op("mine", text, "out", note=text).build()
    program.save("program.pbtxt")
    again = hedgerow.Program.load("program.pbtxt")
    assert (again.name, again.text) == (text, program.text)
    assert sum(line.startswith("op {") for line in again.text.split("\n")) == 1


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (3, "i: 3"),
        (2**64 - 1, "i: -1"),
        (0.1, "f: 0.1"),
        (True, "b: true"),
        ("7", 's: "7"'),
        ((1, 2), "ints: [1, 2]"),
        ([1, 2.5], "floats: [1, 2.5]"),
        (["a", "b"], 'strings: "a" strings: "b"'),
    ],
)
def test_an_attribute_keeps_its_type(value, text):
    assert text in hedgerow.ProgramBuilder("p").op("mine", "x", "y", setting=value).build().text


def test_names_of_fields_and_choices_cannot_carry_text():
    builder = hedgerow.ProgramBuilder("p")
    with pytest.raises(hedgerow.InputError, match="not the name"):
        builder.var("w", type="SELECTED_ROWS } op {")
    with pytest.raises(hedgerow.InputError, match="not the name"):
        builder.var("w", param={"} op { type": "relu"})
    with pytest.raises(hedgerow.InputError, match="cannot hold"):
        builder.var("w", shape=[object()])
    with pytest.raises(hedgerow.InputError, match="shpae"):
        builder.var("w", shpae=[1]).build()


def test_overrides_take_python_values():
    overrides = {
        "embeddings.shape": (-1, 9),
        "linear.w.param.is_static": True,
        "embeddings.param.optimizer.initial_accumulator": None,
        "name": 'a" b',
    }
    program = hedgerow.Model(hedgerow.Program.load("fm"), overrides=overrides).program
    assert program.name == 'a" b'
    assert "shape: [-1, 9]" in program.text
    assert "is_static: true" in program.text
    assert "initial_accumulator" not in program.text
