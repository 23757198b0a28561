import pytest
from match_samples import memory_experiment


@pytest.fixture(scope="session")
def short(tmp_path_factory):
    """256 noisy shots of 24 detectors."""
    return memory_experiment(tmp_path_factory.mktemp("short"), distance=3, rounds=3, noise=0.01, shots=256)


@pytest.fixture(scope="session")
def long(tmp_path_factory):
    """64 shots that are long enough to be streamed from a pipe."""
    return memory_experiment(tmp_path_factory.mktemp("long"), distance=5, rounds=700, noise=0.001, shots=64)
