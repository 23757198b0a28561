"""The failure of any one allocation, or of all from there on, gives a clean error: see shortage.c."""

import pytest
from hardening import PROGRAMS
from jobs import execute, output_of, run

SCRIPTS = {"init", "teams", "shrink", "roles", "threads", "memory", "windows", "executors", "messages", "handlers"}


def assert_all_were_starved(result):
    assert result.returncode == 0, (result.stdout.splitlines()[-1:], result.stderr)
    trials = [line.split() for line in output_of(result)]
    assert {script for script, number in trials if number == "1"} >= SCRIPTS


@pytest.mark.parametrize("span", ["once", "lasting"])
def test_a_lone_process_outlives_any_shortage(span):
    assert_all_were_starved(execute(PROGRAMS / "shortage", 0, span))


@pytest.mark.parametrize(
    ("nodes", "victim", "span"), [(1, 0, "lasting"), (1, 2, "once"), (2, 0, "once"), (2, 2, "lasting")]
)
def test_a_job_outlives_any_shortage(nodes, victim, span):
    options = ("-n", 3, "--timeout", 55, "-e", f"FARSPAN_PRETEND_NODES={nodes}", "-e", "FARSPAN_SPIN_US=0")
    assert_all_were_starved(run(*options, PROGRAMS / "shortage", victim, span))
