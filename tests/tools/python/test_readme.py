"""The examples of the README and of the guide to Python."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

README = Path(__file__).parents[3] / "README.md"


def blocks(language, page=README):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S)


def test_the_python_example_trains_the_model_of_the_commands(visits, build, monkeypatch):
    clicks = visits.rename(columns={"click": "clicked"}).assign(age=18 + visits.index % 47)
    clicks.to_csv("clicks.csv", index=False)
    clicks.head(5).drop(columns="clicked").to_csv("new.csv", index=False)

    monkeypatch.setenv("PATH", str(build), prepend=":")
    shell = ["bash", "-e", "-c", blocks("sh")[0]]
    lines = subprocess.run(shell, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    expected = np.array([line.split("\t")[1] for line in lines[-5:]], dtype=np.float32)
    Path("model").rename("command.model")
    Path("report.html").unlink()

    results = []
    exec(blocks("python")[0], {"print": results.append})

    np.testing.assert_array_equal(results, [expected])
    assert "<svg" in Path("report.html").read_text()
    assert Path("model/hedgerow-current").exists()


@pytest.mark.usefixtures("visits")
def test_the_guides_examples_run():
    printed = []
    names = {"print": lambda *values: printed.append(values)}
    for block in blocks("python", README.parent / "docs/guides/python.md"):
        exec(block, names)
    (auc,), (best_epoch, best_auc), (scores,) = printed
    assert min(auc, best_auc, scores.mean()) > 0.75
    assert names["curve"][best_epoch - 1] == best_auc
    assert names["vector"].shape == (17,)
