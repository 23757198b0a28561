"""Building against Farspan, from the build tree and installed, and the examples."""

import re
import shlex
import subprocess

import pytest
from jobs import BUILD, FARSPAN, SOURCE, execute, needs_plain_build, output_of, run

RING = SOURCE / "examples" / "runtime" / "ring.c"


def ring_output(ranks):
    return [f'rank {rank} of {ranks} got "hello from rank {(rank - 1) % ranks}"' for rank in range(ranks)]


def assert_ring_works(program, farspan=FARSPAN):
    assert output_of(execute(farspan, "run", "-n", 2, program, env={"LD_LIBRARY_PATH": ""})) == ring_output(2)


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


def test_the_manual_lists_every_setting_and_status():
    manual = "".join(page.read_text() for page in (SOURCE / "docs").glob("*.md"))
    settings = re.findall(r"(FARSPAN_\w+)=", execute(FARSPAN, "info").stdout)
    statuses = re.findall(r"X\((ERR_\w+),", (SOURCE / "include" / "farspan" / "status.h").read_text())
    assert settings
    assert statuses
    assert [name for name in settings + statuses if name not in manual] == []


@needs_plain_build
def test_the_library_exports_only_public_names():
    symbols = output_of(execute("nm", "-D", "--defined-only", "--format=posix", BUILD / "lib" / "libfarspan.so"))
    assert {symbol.split("_")[0] for symbol in symbols} == {"farspan"}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved")


@needs_plain_build
def test_the_installed_cc_uses_the_installed_library(prefix, tmp_path):
    farspan = prefix / "bin" / "farspan"
    output_of(execute(farspan, "cc", RING, "-o", tmp_path / "ring"))
    assert str(prefix) in execute("ldd", tmp_path / "ring").stdout
    assert_ring_works(tmp_path / "ring", farspan)


@needs_plain_build
def test_pkg_config_finds_the_installation(prefix, tmp_path):
    flags = execute("pkg-config", "--cflags", "--libs", "farspan", env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
    output_of(execute("cc", RING, "-o", tmp_path / "ring", *shlex.split(flags.stdout)))
    assert_ring_works(tmp_path / "ring")


@needs_plain_build
def test_cmake_finds_the_installation(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\n"
        "project(User C)\n"
        "find_package(Farspan 0.1 REQUIRED)\n"
        f'add_executable(ring "{RING}")\n'
        "target_link_libraries(ring Farspan::farspan)\n"
    )
    subprocess.run(["cmake", "-S", tmp_path, "-B", tmp_path / "b", f"-DCMAKE_PREFIX_PATH={prefix}"], check=True)
    subprocess.run(["cmake", "--build", tmp_path / "b"], check=True)
    assert_ring_works(tmp_path / "b" / "ring")
