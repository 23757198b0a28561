"""The `cluster` fixture, for every test folder: cluster.run("mpirun", "cyclic", program, argument)."""

import pytest
from cluster import make_cluster
from hosts import UnavailableError


@pytest.fixture(scope="session")
def cluster():
    """Two test hosts, a and b."""
    with make_cluster() as made:
        yield made


@pytest.hookimpl(wrapper=True)
def skip_if_unavailable():
    """A test that needs namespaces or a launcher that this machine lacks is skipped, with the reason."""
    try:
        return (yield)
    except UnavailableError as error:
        pytest.skip(str(error))


pytest_runtest_setup = pytest_runtest_call = skip_if_unavailable
