"""These tests run on the package in a build folder: PYTHONPATH=build/python."""

import subprocess
from pathlib import Path

import hypothesis
import numpy as np
import pandas as pd
import pytest

import hedgerow

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def build():
    return Path(hedgerow.__file__).parents[2]


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(build):
    """Runs the binary, and gives what it prints."""

    def run(arguments):
        words = [build / "hedgerow", *arguments.split()]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture
def printed(command):
    return lambda arguments: np.array(command(arguments).split(), dtype=np.float32)


@pytest.fixture
def visits():
    """A shop's visits, also in visits.csv. The user and the price both tell of the click."""
    random = np.random.default_rng(1)
    user, price = random.integers(30, size=900), random.uniform(0, 50, 900).round(2)
    frame = pd.DataFrame(
        {
            "click": (random.logistic(size=900) < (user - 15) / 5 - (price - 25) / 10).astype(int),
            "price": np.where(random.random(900) < 0.05, np.nan, price),
            "user": [f"u{number}" for number in user],
            "town": pd.Categorical(random.choice(["Bath", "York, North", None], 900)),
        }
    )
    frame.to_csv("visits.csv", index=False)
    return frame


@pytest.fixture
def model(visits):
    trained = hedgerow.Model("fm", dense="price")
    trained.train(visits, batch_size=50)
    return trained
