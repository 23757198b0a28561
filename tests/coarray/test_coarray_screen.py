"""The screening of source files for statements that gfortran miscompiles."""

import re

import pytest
from coarray_builds import COMPILERS, HERE, assert_ok, build, needs_gfortran
from jobs import FARSPAN, execute, output_of, run

MISCOMPILED = HERE / "miscompiled.F90"


def compile_with(compiler, source, folder, *flags, **settings):
    env = {"FARSPAN_FC": compiler, **settings}
    return execute(FARSPAN, "fc", "-c", *flags, source, "-o", "out.o", env=env, cwd=folder)


def version_of(compiler):
    return int(output_of(execute(compiler, "-dumpversion"))[0].split(".")[0])


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("unit", ["module", "program"])
def test_exactly_the_faults_of_a_version_are_refused(compiler, unit, tmp_path):
    version = version_of(compiler)
    cases = re.findall(r"subroutine (v(\d+)_(\d+)_\w+)", MISCOMPILED.read_text())
    result = compile_with(compiler, MISCOMPILED, tmp_path, f"-DUNIT={unit}")
    refused = set(re.findall(r"error: in (\w+): gfortran \d+ miscompiles", result.stderr))
    assert refused == {name for name, first, last in cases if int(first) <= version <= int(last)}, result.stderr
    assert result.returncode == 1
    assert not (tmp_path / "out.o").exists()


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_fault_that_only_the_source_shows_has_its_line(compiler, tmp_path):
    (tmp_path / "p.f90").write_text(
        "use iso_fortran_env\ntype(team_type) :: t\ninteger :: a(2)[*], i\n"
        "a(1)[1, TEAM = t] = i ! i = a(1)[1, team=t]\n"
        "i = a(1)[1, TEAM = t]\n"
        "i = a(a(1)[1])[2]\nend\n",
        newline="\r\n",
    )
    lines = re.findall(r"in line (\d+)", compile_with(compiler, "p.f90", tmp_path).stderr)
    assert lines == ["5" if version_of(compiler) < 15 else "6"]


@needs_gfortran
@pytest.mark.parametrize(("flags", "lines"), [([], []), (["-ffixed-line-length-none"], ["4"])])
def test_fixed_form_ends_at_its_last_column(flags, lines, tmp_path):
    text = ["USE ISO_FORTRAN_ENV", "TYPE(TEAM_TYPE) T", "INTEGER A[*]", f"{'I = 1':66}; CALL ATOMIC_OR(A[1,TEAM=T],1)"]
    (tmp_path / "p.f").write_text("".join(f"      {line}\n" for line in [*text, "END"]))
    result = compile_with("gfortran", "p.f", tmp_path, *flags)
    assert (result.returncode, re.findall(r"in line (\d+)", result.stderr)) == (len(lines), lines)


@needs_gfortran
def test_a_continued_put_to_another_team_is_no_get(tmp_path):
    (tmp_path / "p.f90").write_text(
        "use iso_fortran_env\ntype p\ninteger :: v(2, 2)\nend type\ntype(team_type) :: t\ntype(p) :: a[*]\n"
        "a[1, team=t]%v(1, &\n2) = 3\nend\n"
    )
    output_of(compile_with("gfortran", "p.f90", tmp_path))


@needs_gfortran
@pytest.mark.parametrize(("operand", "status"), [("z%im", 1), ("z", 0)])
def test_standard_input_is_screened_and_compiled(operand, status, tmp_path):
    command = f"echo 'complex z(2); call co_sum({operand}); end' | \"$0\" fc -x f95 -ffree-form -c - -o p.o && nm p.o"
    result = execute("sh", "-c", command, FARSPAN, cwd=tmp_path)
    assert (result.returncode, "miscompiles" in result.stderr) == (status, status == 1), result.stderr
    assert ("co_sum" in result.stdout) == (status == 0)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_atomic_of_another_team_does_not_compile(compiler, tmp_path):
    (tmp_path / "p.f90").write_text(
        "use iso_fortran_env\ntype(team_type) :: t\ninteger :: a[*]\ncall atomic_add(a[1, team=t], 1)\nend\n"
    )
    assert "of another team" in compile_with(compiler, "p.f90", tmp_path).stderr


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_leaking_get_is_a_warning(compiler, tmp_path):
    (tmp_path / "p.f90").write_text("real, allocatable :: a(:)[:]\nreal :: b(50000)\nb = a(:)[1]\nend\n")
    result = compile_with(compiler, "p.f90", tmp_path)
    assert result.returncode == 0
    assert ("leaks 200000 bytes" in result.stderr) == (version_of(compiler) >= 15)


@needs_gfortran
def test_a_setting_turns_refusals_into_warnings(tmp_path):
    (tmp_path / "p.f90").write_text("complex :: z(2) = 0\ncall co_broadcast(z(1:2)%im, 1)\nend\n")
    result = compile_with("gfortran", "p.f90", tmp_path, FARSPAN_FC_STRICT="0")
    assert "warning" in result.stderr
    assert "`z(1:2)%im`" in result.stderr
    assert (tmp_path / "out.o").exists()


@needs_gfortran
def test_a_source_error_is_reported_once(tmp_path):
    (tmp_path / "p.f90").write_text("i = \nend\n")
    result = compile_with("gfortran", "p.f90", tmp_path)
    assert (result.returncode, result.stderr.count("Error:")) == (1, 1)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_module_reaches_its_own_coarray(compiler):
    assert_ok(run("-n", 2, build(compiler, "owned.F90", "-O2", "-pipe")))


@needs_gfortran
def test_variants_are_selected_through_a_pipe_and_with_link_time_optimisation():
    assert_ok(run("-n", 2, build("gfortran", "whole.F90", "-pipe", "-flto")))
