import subprocess

import pytest
from jobs import BUILD


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation of the build, which has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")
