"""What FARSPAN_CHECK says of a job that is blocked, and that it leaves every other job alone."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from jobs import (
    BLOCKING,
    BUILD,
    FARSPAN,
    LAYOUTS,
    SCENARIOS,
    TIME_LIMIT,
    execute,
    needs_plain_build,
    output_of,
    run,
    started,
)

THREADS = BUILD / "tests" / "waiting-threads"
CHECK = {"FARSPAN_CHECK": "1"}
TEAM_WAITS = "farspan_barrier on thread 0 for thread 1 and in farspan_receive on thread 1 for thread 0 with tag 7"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_checking_reports_a_deadlock(layout):
    result = run("-n", 4, BLOCKING, "receive", 0, "barrier", env={"FARSPAN_CHECK": " Yes", **LAYOUTS[layout]})
    assert (result.returncode, result.stderr.splitlines()) == (
        1,
        [
            "farspan: every rank is blocked",
            "  rank 0 waits in farspan_barrier for " + ("ranks 1, 2, 3" if layout == "one node" else "rank 1"),
            "  ranks 1 to 3 wait in farspan_receive for rank 0 with tag 7",
        ],
    )


def test_checking_names_a_non_blocking_collective_against_a_blocking_one():
    result = run("-n", 2, SCENARIOS, "none", 9, "mixed-barriers", env=CHECK)
    assert result.returncode == 99
    assert "rank 0 called farspan_barrier_start while rank 1 called farspan_barrier\n" in result.stderr


def test_checking_works_with_no_launcher():
    result = execute(SCENARIOS, "none", 9, "wait-any", env=CHECK)
    assert result.returncode == 1
    assert result.stderr.endswith("blocked\n  rank 0 waits in farspan_signal_wait for any rank\n")


@pytest.mark.parametrize("others", ["late-rank", "late-thread"])
def test_checking_leaves_a_slow_job_alone(others):
    assert output_of(run("-n", 3, SCENARIOS, "none", 3, others, env=CHECK)) == []


def report_of(result):
    assert result.returncode == 1, result.stderr
    return result.stderr.splitlines()


def test_a_deadlock_within_a_team_of_threads_is_reported_with_a_job_and_without():
    assert report_of(run("-n", 2, THREADS, "team", env=CHECK)) == [
        "farspan: every rank is blocked",
        f"  ranks 0 to 1 wait in {TEAM_WAITS}",
    ]
    assert report_of(execute(THREADS, "team-without-job", env=CHECK)) == [
        "farspan: every thread is blocked",
        f"  the process waits in {TEAM_WAITS}",
    ]


def test_idle_openmp_threads_do_not_hide_a_deadlock():
    result = run("-n", 2, THREADS, "openmp", env={**CHECK, "OMP_WAIT_POLICY": "passive"})
    if result.returncode == 77:
        pytest.skip("built without OpenMP")
    assert report_of(result) == [
        "farspan: every rank is blocked",
        "  rank 0 waits in farspan_receive for rank 1 with tag 7",
        "  rank 1 waits in farspan_receive for rank 0 with tag 7",
    ]


def test_a_thread_that_something_else_will_wake_is_not_blocked():
    cases = [[*start, THREADS, waker] for waker in ["clock", "signal", "process"] for start in [[], [FARSPAN, "run"]]]
    cases += [[THREADS, "slow-team"], [FARSPAN, "run", THREADS, "slow-team"]]
    with ThreadPoolExecutor(len(cases)) as pool:
        for result in pool.map(lambda case: execute(*case, env=CHECK), cases):
            assert output_of(result) == ["woken"], result.args


@needs_plain_build
def test_under_a_clusters_launcher_each_rank_says_where_it_has_waited_long():
    mpiexec = shutil.which("mpiexec.mpich")
    if not mpiexec or "mpich: MPICH" not in execute(FARSPAN, "info").stdout:
        pytest.skip("needs MPICH and its engine")
    with started(mpiexec, "-n", 2, BLOCKING, "receive", 0, "barrier", env={**CHECK, "MPIEXEC_TIMEOUT": "60"}) as job:
        lines = sorted(job.stderr.readline().split(" s in ")[-1] for _ in range(2))
        assert lines == ["farspan_barrier for rank 1\n", "farspan_receive for rank 0 with tag 7\n"]
        job.terminate()
        job.wait(TIME_LIMIT)
