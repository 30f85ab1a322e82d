"""A value means the same in any file, frame or request."""

import json
import pickle
import re
import subprocess
import unicodedata
import urllib.request
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import hedgerow
from hedgerow.sklearn import Classifier

pytestmark = pytest.mark.filterwarnings("ignore::hedgerow.DataWarning")

ROWS = 60
SCHEMA = {
    "label": "y",
    "dense": "price,vector",
    "standardise": "size",
    "buckets": "share",
    "id": "number",
    "hour": "at",
    "list": "tags",
    "cross": "item*town",
}
# Without lists and ids, each value goes straight into its tensor.
PLAIN_SCHEMA = {"label": "y", "dense": "price", "ignore": "vector,number,tags,at"}


def random_table(seed):
    random = np.random.default_rng(seed)

    def column(values, gaps=0.15):
        picks = random.integers(len(values), size=ROWS)
        return [None if random.random() < gaps else values[pick] for pick in picks]

    def numbers(scale, digits):
        return column((random.normal(size=ROWS) * scale).round(digits).tolist())

    towns = ["Köln", unicodedata.normalize("NFD", "Köln"), "007", "a longer name, with a comma"]
    return pa.table(
        {
            "y": pa.array(column([0, 1], gaps=0), pa.int8()),
            "item": pa.array(column([7, -8, 0, 10**5, 2**40 + 1]), pa.int64()),
            "number": pa.array(column([1, 2, 3 * 10**9]), pa.uint32()),
            "town": column(towns),
            "member": column([True, False]),
            "price": numbers(10.0 ** random.integers(-3, 7), 5),
            "size": pa.array(numbers(100, 2), pa.float32()),
            "share": pa.array(column([0.1, 0.3, 0.7, 0.9]), pa.float32()),
            "at": pa.array(column((1.7e9 + random.uniform(0, 1e6, 9)).astype(int))).cast(
                pa.timestamp("s")
            ),
            "tags": column([[1, 2], [3], [2, 2, 40]], gaps=0),
            "vector": column([[0.5, -2.0], [3.0, 1e-3]], gaps=0),
        }
    )


def forms_of(table):
    """pandas turns integers with gaps into floats, and polars keeps them."""
    frame, polars = table.to_pandas(), pl.from_arrow(table)
    lists = ["tags", "vector"]
    frame.assign(**{name: table[name].to_pylist() for name in lists}).to_csv(
        "pandas.csv", index=False
    )
    polars.with_columns(pl.col(lists).cast(pl.List(pl.String)).list.join("|")).write_csv(
        "polars.csv"
    )
    polars.write_ndjson("polars.jsonl")
    pq.write_table(table, "arrow.parquet", row_group_size=17)
    frame.astype({"town": "category"}).to_parquet("pandas.parquet")
    polars.write_parquet("polars.parquet")
    files = ["pandas.csv", "polars.csv", "polars.jsonl"]
    files += ["arrow.parquet", "pandas.parquet", "polars.parquet"]
    pieces = pa.concat_tables([table.slice(0, 1), table.slice(1, 0), table.slice(1)])
    return {name: name for name in files} | {
        "pandas": frame,
        "pandas, nullable": frame.convert_dtypes(),
        "pandas, objects": frame.astype({"town": object, "item": object}),
        "pandas, categories": frame.astype({"town": "category", "item": "category"}),
        "pandas on Arrow": pieces.to_pandas(types_mapper=pd.ArrowDtype),
        "polars": polars,
        "polars, categories": polars.cast({"town": pl.Categorical}),
        "polars, lazy": polars.lazy(),
        "polars, objects": polars.with_columns(
            pl.Series("town", table["town"].to_pylist(), dtype=pl.Object),
            pl.col("item").cast(pl.Int128),
        ),
        "polars' series": polars.to_dict(),
        "Arrow": pieces,
        "Arrow's arrays": {name: table[name].combine_chunks() for name in table.column_names},
        "NumPy": {name: frame[name].to_numpy() for name in frame},
    }


@contextmanager
def serving(build, folder, name="fm"):
    words = [build / "hedgerow", "serve", folder, "--port=0"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(filter(None, (re.search(r"http://[\d.:]+", x) for x in server.stderr)))[0]

            def infer(inputs):
                tensors = [
                    {"name": column, "datatype": kind, "shape": [len(data), *width], "data": data}
                    for column, (kind, data, *width) in inputs.items()
                ]
                body = json.dumps({"inputs": tensors}).encode()
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with opener.open(f"{url}/v2/models/{name}/infer", body) as response:
                    return np.float32(json.load(response)["outputs"][0]["data"])

            yield infer
        finally:
            server.terminate()


def tensors_of(table):
    columns = table.to_pydict()
    kinds = {"item": "FP64", "number": "UINT32", "town": "BYTES", "member": "BOOL"}
    kinds |= {"price": "FP64", "size": "FP32", "share": "FP32"}
    return {name: (kind, columns[name]) for name, kind in kinds.items()} | {
        "at": ("BYTES", [time and time.isoformat() for time in columns["at"]]),
        "tags": ("FP32", [(tags + [None] * 3)[:3] for tags in columns["tags"]], 3),
        "vector": ("FP32", columns["vector"], 2),
    }


@pytest.mark.parametrize("schema", [SCHEMA, PLAIN_SCHEMA])
@pytest.mark.parametrize("seed", range(3))
def test_every_form_of_a_table_gives_one_model_and_one_set_of_scores(seed, schema, build):
    table = random_table(seed)
    forms = forms_of(table)
    expected = None
    for trained_on, data in forms.items():
        model = hedgerow.Model("fm", **schema)
        model.train(data, batch_size=16, epochs=2)
        if expected is None:
            expected, rows = model.predict(data), model.rows()
            assert len(set(expected)) > ROWS * 0.8
        assert_array_equal(model.rows().keys, rows.keys, trained_on)
        assert_array_equal(model.rows().weights, rows.weights, trained_on)
        # Each kind of file gives the model its own format, and so its own way to read others.
        if isinstance(data, str) or trained_on == "pandas":
            for scored, other in forms.items():
                assert_array_equal(model.predict(other), expected, f"{trained_on}: {scored}")
    model.save("model")
    with serving(build, "model") as infer:
        assert_array_equal(infer(tensors_of(table)), expected)


def test_a_gap_changes_no_other_id(build):
    ids = [7, 2**53, 2**53 + 1]
    model = hedgerow.Model("lr")
    model.train({"item": ids * 2}, [1, 0, 1] * 2, batch_size=1)
    alone = model.predict({"item": ids})
    assert len(set(alone)) == 3
    gapped = pl.DataFrame({"item": [*ids, None]})
    for frame in [gapped, gapped.to_arrow(), pd.DataFrame({"item": [*ids, None]}, dtype="Int64")]:
        assert_array_equal(model.predict(frame)[:3], alone)
    for seven in [7.0, np.float32(7), np.uint8(7), Decimal("7.00"), "7.0"]:
        assert model.predict({"item": seven}) == alone[0]
    for inexact in [gapped.to_pandas(), {"item": np.float32([7, 2**24])}]:
        with pytest.raises(hedgerow.InputError, match=r"columns:2.*item.*too large"):
            model.predict(inexact)
    model.save("model")
    with serving(build, "model", "lr") as infer:
        assert infer({"item": ("FP32", [7])}) == alone[0]


def test_an_estimator_takes_ids_with_a_gap_for_ids(visits):
    ids = visits.user.str[1:].astype(int)
    gapped = pd.DataFrame({"user": ids.where(ids.index > 0)})
    expected = Classifier().fit(gapped.astype("Int64"), visits.click).predict_proba(gapped)
    assert len(np.unique(expected[:, 1])) == 31
    for frame in [gapped, pl.from_pandas(gapped.astype("Int64"))]:
        assert_array_equal(Classifier().fit(frame, visits.click).predict_proba(frame), expected)


def test_a_column_that_cannot_be_read_matters_only_if_it_is_used(model, visits):
    table = pa.Table.from_pandas(visits).append_column("deep", pa.array([[[1]]] * 900))
    assert_array_equal(model.predict(table), model.predict(visits))
    with pytest.raises(hedgerow.InputError, match="'deep' has the type"):
        hedgerow.Model("lr", dense="deep").train(table)


def test_many_parquet_files_read_as_one_table(model, visits):
    Path("parts").mkdir()
    for start in range(0, 900, 30):
        visits[start : start + 30].to_parquet(f"parts/{start}.parquet")
    assert_array_equal(model.predict("parts"), model.predict(visits))
    models = [hedgerow.Model("fm", dense="price") for _ in range(2)]
    for trained, data in zip(models, ["parts", visits], strict=True):
        trained.train(data, batch_size=7, shuffle_buffer=100)
    assert_array_equal(models[0].predict(visits), models[1].predict(visits))


def test_a_side_table_in_any_form_goes_with_the_model(build):
    table = random_table(0)
    items = table.drop_columns(["y", "item"]).append_column("item", pa.array(range(ROWS)))
    log = pa.table({"y": table["y"], "item": items["item"]})
    flat = hedgerow.Model("fm", **SCHEMA)
    whole = items.append_column("y", table["y"])
    flat.train(whole, batch_size=16)
    expected = flat.predict(whole)
    for name, side in forms_of(items).items():
        model = hedgerow.Model("fm", **SCHEMA)
        model.train(log, batch_size=16, join={"item": side})
        assert_array_equal(model.predict(log), expected, name)
    assert pickle.loads(pickle.dumps(model)).predict({"item": 3}) == expected[3]
    swapped = items.set_column(items.num_columns - 1, "item", pa.array(range(ROWS)[::-1]))
    assert model.predict({"item": 3}, join={"item": swapped}) != expected[3]
    model.export("served")
    with serving(build, "served") as infer:
        assert_array_equal(infer({"item": ("FP32", list(range(ROWS)))}), expected)


def test_an_estimator_joins_a_side_table(visits):
    users = pd.DataFrame({"user": visits.user.unique()}).assign(team=lambda x: x.index % 3)
    flat = visits[["user"]].merge(users, how="left")
    joined = Classifier(join={"user": users}).fit(visits[["user"]], visits.click)
    expected = Classifier().fit(flat, visits.click).predict_proba(flat)
    assert_array_equal(joined.predict_proba(visits[["user"]]), expected)


def test_a_time_in_fp32_is_refused():
    with pytest.raises(hedgerow.InputError, match="FP32"):
        hedgerow.Model("lr", hour="t").train({"t": np.float32([1.7e9, 1.71e9])}, [0, 1])


def test_a_few_rows_score_as_they_do_among_many(model, visits):
    expected = model.predict(visits)
    for row in range(3):
        assert model.predict(visits.iloc[row].to_dict()) == pytest.approx(expected[row], abs=1e-6)
    assert model.predict(visits[5:205]) == pytest.approx(expected[5:205], abs=1e-6)
    with pytest.raises(hedgerow.InputError, match=r"columns:2.*price"):
        model.predict(visits[:2].assign(price=["1", "cheap"]))


def test_an_evaluation_gives_the_share_of_unknown_values(model, visits):
    new_users = visits.assign(user=visits.user.where(visits.index % 4 > 0, "new"))
    assert model.evaluate(new_users).unseen == {"user": 0.25}
