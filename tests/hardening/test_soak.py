"""Random operations agree with a model: see soak/.

FARSPAN_TEST_STEPS sizes each run, and FARSPAN_TEST_SEED seeds it.
"""

import os

import pytest
from hardening import PROGRAMS, SEED
from jobs import FARSPAN, started

STEPS = int(os.environ.get("FARSPAN_TEST_STEPS", "30"))
CROWD = min(len(os.sched_getaffinity(0)), 15) + 3


@pytest.mark.parametrize(
    ("ranks", "threads", "settings"),
    [
        (2, 2, ""),
        (CROWD, 3, ""),
        (3, 2, "SINGLE_COPY=0 SPIN_US=0"),
        (CROWD, 3, "PRETEND_NODES=2"),
        (4, 2, "PRETEND_NODES=3 PRETEND_CYCLIC=1 SINGLE_COPY=0 SPIN_US=0"),
    ],
)
def test_random_operations_agree_with_the_model(ranks, threads, settings):
    env = dict(f"FARSPAN_{setting}".split("=") for setting in settings.split())
    limit = 60 + STEPS // 20
    command = (FARSPAN, "run", "-n", ranks, "--timeout", limit, PROGRAMS / "soak", SEED, STEPS, threads)
    with started(*command, env=env) as job:
        stdout, stderr = job.communicate(timeout=limit + 30)
    assert (job.returncode, stdout, stderr) == (0, "ok\n", "")
