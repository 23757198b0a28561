"""The runtime's suites, on two hosts."""

import pytest
from cluster import LAUNCHERS, LAYOUTS
from cluster_matrix import BUILD, launch, lines_of, matrix, pairs, plain_build_only

LIST = BUILD / "tests" / "suites.txt"
SUITES = LIST.read_text().split() if LIST.exists() else []


def check(cluster, suite, launcher, layout):
    lines_of(launch(cluster, launcher, layout, BUILD / "tests" / suite, env={"CMOCKA_TEST_ABORT": "1"}))


@pytest.mark.parametrize(("launcher", "layout"), matrix(LAUNCHERS, LAYOUTS))
def test_the_engines_own_suite_passes(cluster, launcher, layout):
    check(cluster, "test-cluster-traffic", launcher, layout)


@plain_build_only
@pytest.mark.parametrize(("suite", "launcher", "layout"), pairs(SUITES[1:], LAUNCHERS, LAYOUTS))
def test_the_runtimes_suite_passes(cluster, suite, launcher, layout):
    check(cluster, suite, launcher, layout)
