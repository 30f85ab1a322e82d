"""Asks `hedgerow serve` with NVIDIA's tritonclient, and compares the answers with `predict`."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from checks.product import BINARY, MODELS, hedgerow

TOLERANCE = 1e-6
COUNTS = 13


@contextmanager
def serving(model: Path) -> Iterator[Any]:
    """A client of a server for the model, which must then end cleanly on SIGTERM."""
    command = [str(BINARY), "serve", str(model), "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline() if server.stderr else ""
            address = re.search(r"http://(\S+)", line)
            if not address:
                raise SystemExit(f"The server did not start: {line}")
            with triton.InferenceServerClient(address[1]) as client:
                yield client
        finally:
            server.terminate()
    require(server.returncode == 0, "SIGTERM ends the server with status 0")


def require(holds: bool, claim: str) -> None:
    """Prints a claim that holds, and ends the check with one that does not."""
    if not holds:
        raise SystemExit(f"FAILED: {claim}")
    print(f"ok: {claim}")


def as_inputs(arrays: dict[str, Any], **options: bool) -> list[Any]:
    """One input for each array. With no options they are binary, as is the client's default."""
    return [
        triton.InferInput(
            name, list(array.shape), np_to_triton_dtype(array.dtype)
        ).set_data_from_numpy(array, **options)
        for name, array in arrays.items()
    ]


def criteo_columns(lines: list[str]) -> dict[str, Any]:
    """The counts as floats, with NaN for a missing one, and the ids as text."""
    cells = np.array([line.split("\t")[1:] for line in lines], dtype=object).T
    counts = np.where(cells[:COUNTS] == "", "nan", cells[:COUNTS]).astype(np.float32)
    return {f"I{i}": column for i, column in enumerate(counts, 1)} | {
        f"C{i}": column for i, column in enumerate(cells[COUNTS:], 1)
    }


def status_of(client: Any, name: str, rows: list[str]) -> str:
    """The HTTP status of an inference request."""
    try:
        client.infer(name, as_inputs({"rows": np.array(rows, dtype=object)}))
    except InferenceServerException as error:
        return str(error.status())
    return "200"


def check_model(name: str, folder: Path) -> None:
    """Trains a shipped model, and asks it in each way."""
    model, test = folder / name, folder / "test.tsv"
    hedgerow("train", MODELS / f"{name}.pbtxt", f"--train={folder}/train.tsv", f"--out={model}")
    expected = np.array(hedgerow("predict", model, f"--data={test}").split(), dtype=np.float32)
    lines = test.read_text().splitlines()
    rows = {"rows": np.array(lines, dtype=object)}

    def compare(way: str, got: Any) -> None:
        error = np.abs(got - expected[: len(got)]).max()
        require(got.dtype == np.float32 and error <= TOLERANCE, f"{name}, {way}: off by {error:g}")

    with serving(model) as client:
        require(
            client.is_server_live() and client.is_server_ready() and client.is_model_ready(name),
            f"{name} is ready",
        )
        version = client.get_model_metadata(name)["versions"][0]
        json_output = [triton.InferRequestedOutput("prediction", binary_data=False)]
        for way, result in {
            "default settings": client.infer(name, as_inputs(rows)),
            "JSON": client.infer(name, as_inputs(rows, binary_data=False), outputs=json_output),
            "named columns": client.infer(name, as_inputs(criteo_columns(lines))),
            "one version": client.async_infer(name, as_inputs(rows), version).get_result(),
        }.items():
            compare(way, result.as_numpy("prediction").reshape(expected.shape))
        singly = [
            client.infer(name, as_inputs({"rows": row})) for row in rows["rows"][:200, np.newaxis]
        ]
        compare("a row at a time", np.concatenate([one.as_numpy("prediction") for one in singly]))
        require(status_of(client, name, ["1\t2"]) == "400", "a bad row gets 400")
        require(status_of(client, "other", lines[:1]) == "404", "an unknown model gets 404")
        require(status_of(client, name, lines * 30) == "413", "a large body gets 413")
        compare("after those", client.infer(name, as_inputs(rows)).as_numpy("prediction"))


def main() -> None:
    """Checks three shipped models on a synthetic log."""
    with tempfile.TemporaryDirectory() as folder:
        hedgerow("synth", "--rows=50000", f"--out={folder}/train.tsv")
        hedgerow("synth", "--rows=3000", "--first_row=50000", f"--out={folder}/test.tsv")
        for name in ("lr", "fm", "deepfm"):
            check_model(name, Path(folder))


if __name__ == "__main__":
    main()
