"""The examples, the sort's memory, and arrays across the test hosts."""

import math

import numpy as np
import pytest
from cluster_matrix import launch, lines_of, plain_build_only
from jobs import BUILD, needs_plain_build, output_of, run

HEAT = BUILD / "examples" / "heat"


def heat_in_numpy():
    y, x = np.ogrid[-96:96, -85:171]
    ring = (x * x + y * y > 30**2) & (x * x + y * y < 60**2)
    u = np.pad((ring | (x > 100) & (x < 125) & (abs(y) < 70)).astype(float), 1)
    for _ in range(400):
        u[1:-1, 1:-1] += 0.2 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1])
    return u[1:-1, 1:-1]


def test_heat_is_the_same_on_any_number_of_ranks(tmp_path):
    picture, plate = tmp_path / "heat.ppm", tmp_path / "heat.npy"
    results = set()
    for ranks in (1, 2, 3, 4):
        (line,) = output_of(run("-n", ranks, HEAT, picture, plate))
        results.add((line, picture.read_bytes(), plate.read_bytes()))
    assert len(results) == 1
    np.testing.assert_allclose(np.load(plate), heat_in_numpy(), rtol=1e-12)
    assert picture.read_bytes().startswith(b"P6\n256 192\n255\n") and picture.stat().st_size == 15 + 256 * 192 * 3


@pytest.mark.parametrize("ranks", [1, 3])
def test_pi_is_summed_over_threads_and_ranks(ranks):
    assert output_of(run("-n", ranks, BUILD / "examples" / "pi")) == [f"pi is about {math.pi:.10f}"]


@needs_plain_build
@pytest.mark.parametrize(
    ("keys", "layout", "shares"),
    [("equal", "block", 2), ("sorted", "block", 2), ("skewed", "block", 2), ("nan", "block", 2), ("nan", "cyclic", 3)],
)
def test_a_sort_holds_a_fixed_number_of_shares(keys, layout, shares):
    (used,) = output_of(run("-n", 4, BUILD / "tests" / "array-scenarios", "sort-memory", keys, layout))
    assert 1.5 < float(used) < shares + 0.3


@plain_build_only
@pytest.mark.parametrize(("launcher", "layout"), [("mpirun", "aba"), ("mpiexec", "ab")])
def test_the_suite_passes_on_two_hosts(cluster, launcher, layout):
    suite = BUILD / "tests" / "test-array-suite"
    lines_of(launch(cluster, launcher, layout, suite, 30, env={"CMOCKA_TEST_ABORT": "1"}))


@plain_build_only
def test_heat_is_the_same_on_two_hosts(cluster, tmp_path):
    output_of(run("-n", 1, HEAT, tmp_path / "one.ppm", tmp_path / "one.npy"))
    lines_of(launch(cluster, "mpirun", "block", HEAT, tmp_path / "two.ppm", tmp_path / "two.npy"))
    for suffix in ("ppm", "npy"):
        assert (tmp_path / f"two.{suffix}").read_bytes() == (tmp_path / f"one.{suffix}").read_bytes()
