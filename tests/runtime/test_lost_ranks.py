"""A rank that ends while ranks wait in any blocking call; deadlocks; timeouts; and going on without a rank."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from jobs import BUILD, FARSPAN, SCENARIOS, execute, needs_plain_build, output_of, run, started

BLOCKING = BUILD / "tests" / "blocking"
COLLECTIVES = ["barrier", "broadcast", "allreduce", "alltoallv", "team_split", "team_alloc", "window_barrier"]
OTHER_WAITS = ["barrier_start", "receive", "receive-any", "probe", "send", "send_as", "buffer_detach"]
WAITS = [*COLLECTIVES, *OTHER_WAITS, "request_wait_any", "signal_wait", "sync_with", "lock_acquire"]
CALLS = [*WAITS, "active_call"]
LAYOUTS = {"one node": {}, "pretend nodes": {"FARSPAN_PRETEND_NODES": "2"}}


def run_all(cases, *options, ranks=3, env=None):
    """Gives each (call, victim, ending) with its job's result. The jobs mostly sleep, so several run at once."""
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda case: run("--timeout", 30, "-n", ranks, *options, BLOCKING, *case, env=env), cases)
        return list(zip(cases, results, strict=True))


def rotating(calls, endings, ranks=3):
    """Every call with every ending, and over those endings with each rank as the victim."""
    return [(call, (i + j) % ranks, ending) for i, call in enumerate(calls) for j, ending in enumerate(endings)]


@pytest.mark.parametrize("where", ["", "in-"])
def test_a_rank_that_dies_ends_the_job_whoever_is_in_whichever_call(where):
    causes = {"exit7": (7, "exited with status 7"), "abort": (5, "aborted the job"), "kill": (137, "was killed")}
    for (call, victim, ending), result in run_all(rotating(CALLS, [where + ending for ending in causes])):
        status, cause = causes[ending.removeprefix("in-")]
        assert (result.returncode, result.stdout) == (status, ""), call
        assert result.stderr.startswith(f"farspan: rank {victim} ({BLOCKING}) {cause}"), call


@pytest.mark.parametrize("layout", LAYOUTS)
def test_waiting_for_a_rank_that_has_left_names_it_and_the_call(layout):
    cases = [*rotating(WAITS, ["exit0", "finalize"]), ("active_call", 1, "in-exit0"), ("receive", 0, "fail")]
    for (call, victim, ending), result in run_all(cases, env=LAYOUTS[layout]):
        waited_in = "barrier" if ending == "in-exit0" else call.removesuffix("-any")
        assert (result.returncode, result.stdout) == (1, ""), call
        pattern = rf"farspan: rank {victim} has \w+, but rank \d still waits in farspan_{waited_in}\n"
        assert re.match(pattern, result.stderr), (call, result.stderr)


def assert_survived(case, result, ranks, state, status):
    lines = [line.split(" seconds=")[0] for line in result.stdout.splitlines()]
    expected = f"FARSPAN_ERR_PEER_LOST state={state} sum={sum(range(ranks)) - case[1]}"
    assert (result.returncode, lines) == (status, [expected] * (ranks - 1)), (case, result.stderr)


@pytest.mark.parametrize(("layout", "ranks"), [("one node", 3), ("pretend nodes", 5)])
def test_survivors_of_a_death_get_an_error_from_every_call_and_form_a_team(layout, ranks):
    cases = rotating([*CALLS, "put", "window_get"], ["kill"], ranks) + rotating(["barrier", "send"], ["in-kill"])
    for case, result in run_all(cases, "--keep-going", ranks=ranks, env=LAYOUTS[layout]):
        assert_survived(case, result, ranks, 2, 137)
        assert re.fullmatch(rf"farspan: rank {case[1]} .* was killed .*; the others go on\n", result.stderr)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ranks_that_ask_to_survive_go_on_after_one_fails_or_stops(layout):
    cases = rotating(["allreduce", "barrier_start", "receive", "sync_with", "lock_acquire"], ["fail", "finalize"], 6)
    for case, result in run_all([*cases, ("put", 0, "fail")], ranks=6, env={"SURVIVE": "1", **LAYOUTS[layout]}):
        assert_survived(case, result, 6, 2 if case[2] == "fail" else 1, 0)


def test_an_abort_ends_the_job_even_under_keep_going():
    assert run("-n", 3, "--keep-going", BLOCKING, "barrier", 1, "abort").returncode == 5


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


def test_checking_works_with_no_launcher():
    result = execute(SCENARIOS, "none", 9, "wait-any", env={"FARSPAN_CHECK": "1"})
    assert result.returncode == 1
    assert result.stderr.endswith("blocked\n  rank 0 waits in farspan_signal_wait for any rank\n")


@pytest.mark.parametrize("others", ["late-rank", "late-thread"])
def test_checking_leaves_a_slow_job_alone(others):
    assert output_of(run("-n", 3, SCENARIOS, "none", 3, others, env={"FARSPAN_CHECK": "1"})) == []


def test_a_timeout_says_what_each_rank_was_doing():
    result = run("--timeout", "1.5s", "-n", 3, BLOCKING, "allreduce", 2, "hang")
    assert (result.returncode, result.stderr.splitlines()) == (
        124,
        [
            "farspan: the job has run past its timeout of 1.5 s",
            "  ranks 0 to 1 wait in farspan_allreduce for rank 2",
            "  rank 2 is running",
        ],
    )
    assert output_of(run("--timeout", 60, "true")) == []
    for bad in ["0", "soon", "nan", "-1", ""]:
        assert f"seconds above 0, not '{bad}'" in run("--timeout", bad, "true").stderr


@needs_plain_build
def test_256_ranks_reduce_and_then_wait_asleep():
    with started(FARSPAN, "run", "-n", 256, SCENARIOS, "hang", 0, "barrier") as launcher:
        supervisor = launcher.stdout.readline().split()[1]
        ranks = Path(f"/proc/{supervisor}/task/{supervisor}/children").read_text().split()
        threads = [thread for rank in ranks for thread in Path(f"/proc/{rank}/task").iterdir()]
        for _ in range(100):
            if all((thread / "stat").read_text().rsplit(") ")[1][0] == "S" for thread in threads):
                break
            time.sleep(0.1)
        else:
            pytest.fail("waiting ranks stay awake")
        assert len(ranks) == 256
        launcher.terminate()
    assert output_of(run("-n", 256, BUILD / "examples" / "counter")) == ["1000 jobs were each done once"]
