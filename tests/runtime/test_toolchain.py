"""Building against Farspan, from the build tree, and the examples."""

import shlex

import pytest
from jobs import BUILD, FARSPAN, SOURCE, execute, output_of, run

RING = SOURCE / "examples" / "runtime" / "ring.c"


def ring_output(ranks):
    return [f'rank {rank} of {ranks} got "hello from rank {(rank - 1) % ranks}"' for rank in range(ranks)]


def assert_ring_works(program):
    assert output_of(execute(FARSPAN, "run", "-n", 2, program, env={"LD_LIBRARY_PATH": ""})) == ring_output(2)


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_the_examples_give_their_answers(ranks):
    assert output_of(run("-n", ranks, BUILD / "examples" / "ring")) == ring_output(ranks)
    assert output_of(run("-n", ranks, BUILD / "examples" / "primes")) == ["78498 primes below 1000000"]


def test_cc_compiles_and_links_in_two_steps(tmp_path):
    output_of(execute(FARSPAN, "cc", "-std=c99", "-Wall", "-Wpedantic", "-c", RING, cwd=tmp_path))
    output_of(execute(FARSPAN, "cc", "ring.o", "-o", "ring", cwd=tmp_path))
    assert_ring_works(tmp_path / "ring")


def test_the_headers_work_from_cplusplus(tmp_path):
    (tmp_path / "a.cc").write_text("#include <farspan.h>\nint main() { return farspan_init() || farspan_finalize(); }")
    output_of(execute(FARSPAN, "cc", "a.cc", cwd=tmp_path, env={"FARSPAN_CC": "c++ -Wall -Wpedantic"}))
    assert output_of(execute(tmp_path / "a.out")) == []


def test_cc_shows_a_command_that_the_shell_reads_back():
    words = shlex.split(execute(FARSPAN, "cc", "--show", "-c", "it's $x.c", env={"FARSPAN_CC": "ccache  gcc"}).stdout)
    assert words[:4] == ["ccache", "gcc", "-c", "it's $x.c"]
    assert "-lfarspan" not in words


def test_a_missing_compiler_is_named():
    result = execute(FARSPAN, "cc", "a.c", env={"FARSPAN_CC": "no-such-cc"})
    assert result.returncode == 127
    assert "'no-such-cc'" in result.stderr


def test_info_shows_settings_and_refuses_bad_ones():
    lines = output_of(execute(FARSPAN, "info", env={"FARSPAN_HEAP_SIZE": "2G", "FARSPAN_CC": ""}))
    assert {"  FARSPAN_HEAP_SIZE=2G", "  FARSPAN_CC=cc (default)"} <= set(lines)
    assert {"version", "engines", "devices"} <= {line.split(":")[0] for line in lines}
    assert execute(FARSPAN, "info", env={"FARSPAN_SPIN_US": "-1"}).returncode == 1
