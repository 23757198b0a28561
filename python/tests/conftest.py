"""Tests the package of the build tree, which FARSPAN_BUILD_DIR names."""

import os
import sys
from pathlib import Path

import hypothesis
import pytest
from experiments import Experiment

BUILD = Path(os.environ.get("FARSPAN_BUILD_DIR", Path(__file__).parents[2] / "build"))
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")
os.environ["MPLBACKEND"] = "agg"

hypothesis.settings.register_profile(
    "farspan",
    max_examples=100 * int(os.environ.get("FARSPAN_TEST_EFFORT", "1")),
    deadline=None,
    derandomize=True,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("farspan")


@pytest.fixture(scope="session")
def small():
    return Experiment(distance=3, rounds=5, noise=0.01, shots=300)


@pytest.fixture(scope="session")
def medium():
    return Experiment(distance=7, rounds=7, noise=0.006, shots=1000)


@pytest.fixture(scope="session")
def long_run():
    """Long enough for the decoder to cut each shot into parts."""
    return Experiment(distance=5, rounds=6000, noise=0.004, shots=4)
