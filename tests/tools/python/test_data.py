import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hedgerow

pytestmark = pytest.mark.filterwarnings("ignore::hedgerow.DataWarning")

TEXT = st.text('ab 1,;"é日\n', max_size=4)
INTEGERS = st.integers(-(2**63), 2**63 - 1)
VALUES_OF_DTYPE = {
    # Larger ones are refused as keys.
    "float64": st.floats(-(2**52), 2**52) | st.just(np.nan),
    # NumPy writes larger ones with an exponent, unlike Python.
    "float32": st.floats(-999_999, 999_999, width=32),
    "Float64": st.none() | st.floats(-(2**52), 2**52),
    "int64": INTEGERS,
    "int8": st.integers(-128, 127),
    "uint64": st.integers(0, 2**64 - 1),
    "Int64": st.none() | INTEGERS,
    "bool": st.booleans(),
    "boolean": st.none() | st.booleans(),
    "str": st.none() | TEXT,
    "category": st.none() | TEXT,
    "object": st.none() | TEXT | st.sampled_from([1, 1.0, True, np.nan]),
    "datetime64[s]": st.none() | st.dates(pd.Timestamp(1900, 1, 1).date()),
}


def keys_of(data, y=None, **schema):
    model = hedgerow.Model("lr", **schema)
    model.train(data, y)
    return model.rows().keys.tolist()


@pytest.mark.parametrize("dtype", VALUES_OF_DTYPE)
@given(data=st.data())
def test_a_column_has_the_keys_of_its_csv(dtype, data):
    values = data.draw(st.lists(VALUES_OF_DTYPE[dtype], min_size=1, max_size=8))
    frame = pd.DataFrame({"label": 1, "value": pd.Series(values, dtype=dtype)})
    frame.to_csv("frame.csv", index=False)
    expected = keys_of(hedgerow.Files("frame.csv", separator=",", header=True))
    assert keys_of(frame) == expected
    if isinstance(frame.value.dtype, np.dtype):
        assert keys_of({name: frame[name].to_numpy() for name in frame}) == expected


def test_every_kind_of_table_predicts_as_its_file_does(model, visits):
    expected = model.predict("visits.csv")
    assert len(set(expected)) > 800
    inputs = visits[["town", "user", "price"]]
    for table in [
        inputs.assign(extra=1),
        inputs.convert_dtypes(),
        inputs.set_index(inputs.index[::-1]),
        inputs.astype({"price": np.float32, "user": "category"}),
        inputs.to_dict("list"),
        inputs.to_records(index=False),
        dict(inputs, price=np.ma.masked_equal(inputs.price.fillna(-1), -1)),
    ]:
        assert_array_equal(model.predict(table), expected)


def test_an_array_is_a_file_with_no_header(command, printed):
    table = np.random.default_rng(2).integers(9, size=(300, 4))
    table[:, 1] = table[:, 0] > 4
    np.savetxt("table.csv", table, fmt="%d", delimiter=",")
    command("train fm --train=table.csv --label=2 --dense=3-4 --out=model")
    expected = printed("predict model --data=table.csv")
    model = hedgerow.Model("fm", label=2, dense=[3, 4])
    model.train(table)
    for same in [table, np.asfortranarray(table), table.astype(">i2"), table.tolist()]:
        assert_array_equal(model.predict(same), expected)
    assert_array_equal(hedgerow.Model.load("model").predict(table), expected)


def test_a_list_in_a_cell_is_a_list_column():
    as_lists = pd.DataFrame({"tags": [["a", "b"], [], np.array([3, 4])]})
    as_text = {"tags": ["a|b", "", "3|4"]}
    assert keys_of(as_lists, [0, 1, 0], list="tags") == keys_of(as_text, [0, 1, 0], list="tags")
    assert len(keys_of(as_lists, [0, 1, 0], list="tags")) >= 4


def test_y_may_hold_several_labels(visits):
    y = np.column_stack([visits.click, visits.price > 25])
    model = hedgerow.Model("mmoe", label="clicked,dear", dense="price")
    inputs = visits.drop(columns="click")
    model.train(inputs, y)
    assert model.predict(inputs).shape == (900, 2)
    assert set(model.evaluate(inputs, y).by_label) == {"clicked", "dear"}


@pytest.mark.parametrize(
    ("data", "y", "message"),
    [
        (np.zeros(3), None, r"shape \(3,\)"),
        (None, None, "NoneType"),
        ([], None, "empty"),
        ({"a": [1, 2], "b": [1]}, None, "'b' has 1 values"),
        ({"a": np.zeros((2, 2, 2))}, None, "'a' has the shape"),
        ({"a": ["\ud800"]}, None, "'a' is not valid text"),
        ({"a": []}, None, "no examples"),
        ({"a": [1]}, [[0, 1]], "y has 2 columns"),
        ({"click": [1]}, [1], "two columns are called 'click'"),
        ({"price": [1], "user": ["a"]}, [1], "town"),
        ({"price": [1, "dear"], "user": [1, 2], "town": [1, 2]}, [0, 1], "columns:2.*dear"),
        ("visits.csv", [1], "their own labels"),
    ],
)
def test_refuses_data_that_is_no_table(model, data, y, message):
    with pytest.raises(hedgerow.InputError, match=message):
        model.evaluate(data, y)
