"""Jobs seen from outside: how they start and end, their settings, and misuse."""

import re

import pytest
from jobs import BUILD, execute, output_of, run
from shmem_jobs import SCENARIOS, oshrun

NOT_SYMMETRIC = r"\(\S+, \d+ bytes\) is not symmetric"
MISUSES = {
    "shmem_long_p": r"pe 2 is not in 0\.\.1",
    "shmem_long_g": f"source {NOT_SYMMETRIC}: only memory from shmem_malloc",
    "shmem_putmem": "pe -1 is not in",
    "shmem_long_put": f"dest {NOT_SYMMETRIC}: it is read-only",
    "shmem_get64": "dest is NULL",
    "shmem_long_get": f"source {NOT_SYMMETRIC}: it runs past the end",
    "shmem_put128": "overflow",
    "shmem_long_iput": f"dest {NOT_SYMMETRIC}: it runs past the end",
    "shmem_long_atomic_add": f"dest {NOT_SYMMETRIC}",
    "shmem_int_atomic_fetch": "not aligned",
    "shmem_putmem_signal": f"sig_addr {NOT_SYMMETRIC}",
    "shmem_put8_signal": "sig_op is 9",
    "shmem_long_wait_until": f"ivar {NOT_SYMMETRIC}",
    "shmem_long_test_any": "cmp is 0",
    "shmem_set_lock": f"lock {NOT_SYMMETRIC}",
    "shmem_clear_lock": "hold",
    "shmem_pe_quiet": "pe 7 is not in",
    "shmem_malloc": r"\b8\b.*\b9\b",
    "shmem_align": "24 is not a power of two",
    "shmem_free": r"ptr \(\S+\) is not the start of a live block",
    "shmem_long_sum_reduce": f"dest {NOT_SYMMETRIC}",
    "shmem_long_broadcast": "PE_root 2 is not in",
    "shmem_barrier": "PE_start 0, logPE_stride 1 and PE_size 2 are not a set",
    "shmem_sync": "not in the active set",
    "shmem_team_sync": "team is SHMEM_TEAM_INVALID",
    "shmem_team_destroy": "team is predefined",
    "shmem_team_my_pe": "team has been destroyed",
    "shmem_ctx_long_p": "ctx is SHMEM_CTX_INVALID",
    "shmem_ctx_long_g": "ctx has been destroyed",
    "shmem_ctx_int_p": r"pe 2 is not in 0\.\.1, the context's team",
}
NEED_INIT = "long_p long_g long_iput long_atomic_add putmem_signal long_wait_until set_lock quiet my_pe malloc finalize"


@pytest.mark.parametrize("routine", MISUSES)
def test_misuse_ends_the_job_with_the_routine_and_the_argument(routine):
    result = oshrun(2, SCENARIOS, "misuse", routine)
    assert result.returncode == 1
    assert re.search(f"^{routine} on PE [01]: .*{MISUSES[routine]}", result.stderr, re.MULTILINE), result.stderr


def test_a_collective_may_overrun_the_last_block_but_not_its_page():
    assert output_of(oshrun(4, SCENARIOS, "short_block", 10)) == []
    assert "runs past the end" in oshrun(4, SCENARIOS, "short_block", 1000).stderr


@pytest.mark.parametrize("when", ["too_early", "too_late"])
def test_a_call_outside_init_and_finalize_is_named(when):
    for routine in [*NEED_INIT.split(), "barrier_all", "long_sum_reduce", "ctx_long_p"]:
        result = execute(SCENARIOS, when, f"shmem_{routine}")
        assert result.returncode == 1
        assert result.stderr == f"shmem_{routine}: called before shmem_init or after shmem_finalize\n"


@pytest.mark.parametrize("pes", [1, 3])
def test_variables_are_symmetric_and_a_forked_child_has_its_own(pes):
    assert output_of(oshrun(pes, SCENARIOS, "variables", "done")) == ["done"] * pes


@pytest.mark.parametrize("runtime", ["ended", "held"])
def test_initialisation_nests_and_repeats(runtime):
    assert output_of(oshrun(3, SCENARIOS, "again", runtime)) == []


def test_start_pes_finalises_at_exit():
    assert output_of(oshrun(3, SCENARIOS, "implicit_finalization", "done")) == ["done"]


def test_a_pe_that_returns_early_never_hangs_the_job():
    assert output_of(oshrun(3, SCENARIOS, "early_return")) == []
    result = oshrun(3, SCENARIOS, "early_return", "wait")
    assert result.returncode == 1
    assert re.search(r"rank 2 has exited, but rank \d still waits in shmem_barrier_all\n", result.stderr)


def test_a_deadlock_is_reported_in_the_standards_names():
    result = oshrun(5, SCENARIOS, "deadlock", env={"FARSPAN_CHECK": "1"})
    routines = ["long_wait_until", "set_lock", "long_sum_reduce", "malloc", "sync"]
    assert re.findall(r"waits in shmem_(\w+)", result.stderr) == routines, result.stderr


@pytest.mark.parametrize("status", [0, 7])
def test_global_exit_flushes_every_pe_and_gives_the_status(status):
    result = oshrun(3, SCENARIOS, "global_exit", status)
    assert (result.returncode, sorted(result.stdout.splitlines())) == (status, ["PE 0", "PE 1", "PE 2"])


@pytest.mark.parametrize(("size", "blocks"), [("", 100), ("0", 0), ("10k", 10), ("10239", 9), (".01M", 10)])
def test_the_symmetric_size_is_an_exact_cap(size, blocks):
    assert output_of(oshrun(2, SCENARIOS, "capacity", env={"SHMEM_SYMMETRIC_SIZE": size})) == [str(blocks)]


def test_the_least_cap_holds_on_all_pes():
    result = run(SCENARIOS, "capacity", ":", "-e", "SHMEM_SYMMETRIC_SIZE=3k", SCENARIOS, "capacity")
    assert output_of(result) == ["3"]


@pytest.mark.parametrize(("scenario", "routine", "status"), [("capacity", "_thread", 4), ("variables", "", 1)])
def test_a_bad_symmetric_size_is_reported_once(scenario, routine, status):
    result = oshrun(2, SCENARIOS, scenario, env={"SHMEM_SYMMETRIC_SIZE": "big"})
    assert result.returncode == status
    assert result.stderr.count(f"shmem_init{routine} on PE 0: SHMEM_SYMMETRIC_SIZE is 'big'") == 1


@pytest.mark.parametrize("prefix", ["SHMEM", "SMA"])
def test_version_and_info_print_once(prefix):
    version = oshrun(2, SCENARIOS, "capacity", env={f"{prefix}_VERSION": ""}).stdout
    assert re.fullmatch(r"Farspan [\d.]+, OpenSHMEM 1\.6\n100\n", version)
    info = oshrun(2, SCENARIOS, "capacity", env={f"{prefix}_INFO": "1"}).stdout
    assert [info.count(f"SHMEM_{name}") for name in ("VERSION", "INFO", "SYMMETRIC_SIZE", "DEBUG")] == [1] * 4


def test_debug_describes_start_up_and_a_refused_allocation():
    result = oshrun(2, SCENARIOS, "capacity", env={"SHMEM_DEBUG": "1", "SHMEM_SYMMETRIC_SIZE": "1k"})
    assert (result.returncode, result.stdout) == (0, "1\n")
    assert result.stderr.count("by loads and stores") == 2
    assert "shmem_malloc on PE 1: no room for 1024 bytes" in result.stderr


@pytest.mark.parametrize("pes", [1, 4])
def test_the_example_gives_its_answer(pes):
    assert output_of(oshrun(pes, BUILD / "examples" / "histogram")) == [
        "the commonest Collatz length below 10000 is 52 steps, for 190 numbers"
    ]
