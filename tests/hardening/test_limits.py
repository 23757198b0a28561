"""Jobs of every kind work under the limits of containers and batch systems, or say which limit to raise."""

import os
import shutil

import pytest
from hardening import PROGRAMS, as_stranger, permitted, with_own_shm
from jobs import BUILD, FARSPAN, execute, needs_plain_build, output_of, started

pytestmark = pytest.mark.unsanitized

MIB = 1 << 20
RING = BUILD / "examples" / "ring"
SHARED_DATA = BUILD / "examples" / "shared_data"
SOAK = (PROGRAMS / "soak", 1, 6, 2)
CHAIN = "error(0.1) D0 L0\nerror(0.1) D0 D1\nerror(0.1) D1 D2\nerror(0.1) D2\n"

# Each kind's command, its input and its output.
JOBS = {
    "c": (SOAK, "", "ok\n"),
    "openshmem": (
        (BUILD / "examples" / "histogram",),
        "",
        "the commonest Collatz length below 10000 is 52 steps, for 190 numbers\n",
    ),
    "coarrays": ((PROGRAMS / "images",), "", "ok\n"),
    "decoder": (
        (BUILD / "bin" / "farspan-match", "predict", "--dem", "chain.dem", "--in_format", "01", "--threads", 2),
        "100\n001\n110\n" * 20,
        "1\n0\n0\n" * 20,
    ),
}


def confined(*prefix, marks=()):
    return pytest.param(prefix, marks=marks, id="-".join(str(word).rpartition("/")[2] for word in prefix[:2]))


def run_behind(prefix, *command, ranks=3, **options):
    return execute(*permitted(*prefix), FARSPAN, "run", "-n", ranks, *command, **options)


@pytest.fixture
def run_job(tmp_path):
    """Runs a kind of job behind a prefix. Gives the result, and the output that it should have."""
    (tmp_path / "chain.dem").write_text(CHAIN)
    (tmp_path / "chain.dem").chmod(0o644)
    tmp_path.chmod(0o755)

    def run(prefix, kind):
        command, text, expected = JOBS[kind]
        if not command[0].exists():
            pytest.skip(f"{command[0].name} is not built")
        return run_behind(prefix, *command, text=text, cwd=tmp_path), expected

    return run


@pytest.mark.parametrize("kind", JOBS)
@pytest.mark.parametrize(
    "prefix",
    [
        confined(*with_own_shm("64m")),
        confined("prlimit", f"--as={512 * MIB}", marks=needs_plain_build),
        confined("prlimit", "--nofile=10"),
        confined("prlimit", f"--fsize={128 * MIB}"),
        confined("taskset", "-c", min(os.sched_getaffinity(0))),
        confined(*as_stranger(0)),
        confined(PROGRAMS / "deny-copies"),
    ],
)
def test_jobs_work_in_confinement(run_job, prefix, kind):
    result, expected = run_job(prefix, kind)
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, "")


@needs_plain_build
@pytest.mark.parametrize(
    ("prefix", "kind", "limit"),
    [
        (("prlimit", f"--as={16 * MIB}"), "c", "ulimit -v"),
        (("prlimit", f"--as={16 * MIB}"), "coarrays", "ulimit -v"),
        (("prlimit", f"--fsize={MIB}"), "decoder", "ulimit -f"),
        ((*as_stranger(1), "prlimit", "--nproc=3"), "openshmem", "ulimit -u"),
        ((*as_stranger(4), "prlimit", "--nproc=7"), "openshmem", "ulimit -u"),
    ],
)
def test_a_limit_that_is_too_low_is_named(run_job, prefix, kind, limit):
    result, _ = run_job(prefix, kind)
    assert 0 < result.returncode < 124 and limit in result.stderr, result.stderr


def test_tagged_output_names_the_limit_on_open_files():
    result = run_behind(("prlimit", "--nofile=16"), "--tag-output", "true", ranks=8)
    assert result.returncode == 1 and "ulimit -n" in result.stderr


def test_shared_memory_may_outgrow_dev_shm():
    (line,) = output_of(run_behind(with_own_shm("64m"), SHARED_DATA, 80, ranks=2))
    assert line.startswith("2 ranks each summed 80 MiB")


def test_freed_shared_memory_does_not_count_against_the_file_size():
    assert output_of(run_behind(("prlimit", f"--fsize={20 * MIB}"), PROGRAMS / "soak", 1, 200, 1, ranks=1)) == ["ok"]


@needs_plain_build
def test_a_wrapper_may_limit_the_ranks_address_space():
    assert output_of(run_behind(("env",), "prlimit", f"--as={512 * MIB}", *SOAK)) == ["ok"]


@needs_plain_build
@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
def test_ranks_run_under_valgrind_with_no_setting():
    assert len(output_of(run_behind(("env",), "valgrind", "--tool=none", "-q", RING, ranks=2))) == 2


def test_another_user_cannot_reach_a_jobs_memory():
    owner, other = permitted(*as_stranger(2)), permitted(*as_stranger(3))
    with started(*owner, FARSPAN, "run", "-n", 2, PROGRAMS / "secret", cwd="/") as job:
        pid, descriptor, address = job.stdout.readline().split()
        supervisor = execute("awk", "/^PPid/ { print $2 }", f"/proc/{pid}/status").stdout.strip()

        def routes(user, process):
            return output_of(execute(*user, PROGRAMS / "secret", process, descriptor, address, cwd="/"))

        for process in pid, supervisor:
            assert "descriptor" in routes(owner, process)
            assert routes(other, process) == []
        assert job.communicate(timeout=60) == ("", "")
    assert job.returncode == 0
