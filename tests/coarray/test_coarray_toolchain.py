"""`farspan fc`, caf and cafrun, and the ways for a build system to find the library."""

import shlex

import pytest
from coarray_builds import COMPILERS, HERE, assert_ok, needs_gfortran
from jobs import FARSPAN, execute, needs_plain_build, output_of

pytestmark = [needs_gfortran, needs_plain_build]

PROGRAM = """\
use farspan
use iso_fortran_env
type(team_type) :: team
integer :: images
images = farspan_node_num_images()
form team (1, team)
change team (team)
  if (this_image() == images) print '(a)', 'ok'
end team
end
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "user.f90").write_text(PROGRAM)
    return tmp_path / "user.f90"


def test_caf_and_cafrun_are_installed(prefix, source, tmp_path):
    commands = prefix / "libexec" / "farspan" / "bin"
    output_of(execute(commands / "caf", "-c", source, cwd=tmp_path))
    output_of(execute(commands / "caf", "user.o", cwd=tmp_path))
    assert_ok(execute(commands / "cafrun", "-np", 2, "--oversubscribe", tmp_path / "a.out"))
    assert output_of(execute(commands / "cafrun", "-n", 1, "echo", "--oversubscribe")) == ["--oversubscribe"]


def test_pkg_config_finds_the_installation(prefix, source, tmp_path):
    [version] = output_of(execute("gfortran", "-dumpversion"))
    name = "farspan-coarray16" if int(version.split(".")[0]) >= 16 else "farspan-coarray"
    flags = execute("pkg-config", "--cflags", "--libs", name, env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
    output_of(execute("gfortran", source, *shlex.split(flags.stdout), cwd=tmp_path))
    assert_ok(execute(FARSPAN, "run", "-n", 2, tmp_path / "a.out"))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_cmake_picks_the_library_for_the_compiler(prefix, compiler, source, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\n"
        "project(User Fortran)\n"
        "find_package(Farspan REQUIRED)\n"
        f"add_executable(user {source.name})\n"
        "target_link_libraries(user Farspan::coarray)\n"
    )
    folder = tmp_path / "build"
    output_of(execute("cmake", "-S", tmp_path, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", env={"FC": compiler}))
    output_of(execute("cmake", "--build", folder))
    assert_ok(execute(FARSPAN, "run", "-n", 2, folder / "user"))


@pytest.mark.parametrize(
    ("compiler", "status", "message"),
    [("no-such-compiler", 127, "FARSPAN_FC names another"), ("echo 11.4", 1, "need gfortran 12 or later")],
)
def test_an_unfit_compiler_is_named(compiler, status, message):
    result = execute(FARSPAN, "fc", HERE / "teams.F90", env={"FARSPAN_FC": compiler})
    assert result.returncode == status
    assert message in result.stderr
