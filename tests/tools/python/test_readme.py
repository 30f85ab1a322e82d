"""The README's Python example, beside the commands that it is said to match."""

import re
import subprocess
from pathlib import Path

import numpy as np

README = Path(__file__).parents[3] / "README.md"


def first_block(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", README.read_text(), re.M | re.S)[0]


def test_the_python_example_trains_the_model_of_the_commands(visits, build, monkeypatch):
    clicks = visits.rename(columns={"click": "clicked"}).assign(age=18 + visits.index % 47)
    clicks.to_csv("clicks.csv", index=False)
    clicks.head(5).drop(columns="clicked").to_csv("new.csv", index=False)

    monkeypatch.setenv("PATH", str(build), prepend=":")
    shell = ["bash", "-e", "-c", first_block("sh")]
    lines = subprocess.run(shell, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    expected = np.array([line.split("\t")[1] for line in lines[-5:]], dtype=np.float32)
    Path("model").rename("command.model")
    Path("report.html").unlink()

    results = []
    exec(first_block("python"), {"print": results.append})

    np.testing.assert_array_equal(results, [expected])
    assert "<svg" in Path("report.html").read_text()
    assert Path("model/hedgerow-current").exists()
