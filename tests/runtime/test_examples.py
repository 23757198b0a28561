"""The runtime's examples give their answers."""

import re

import pytest
from jobs import BUILD, needs_plain_build, output_of, run

EXAMPLES = BUILD / "examples"


@pytest.mark.parametrize(("ranks", "nodes"), [(1, 1), (2, 1), (4, 1), (4, 2)])
def test_the_examples_give_their_answers(ranks, nodes):
    def output(name, *args):
        return output_of(run("-n", ranks, "-e", f"FARSPAN_PRETEND_NODES={nodes}", EXAMPLES / name, *args))

    assert output("put_get") == [
        f"rank {rank} was given {(rank - 1) % ranks * 100} and read back {rank * 100}" for rank in range(ranks)
    ]
    assert output("counter") == ["1000 jobs were each done once"]
    assert output("cas_lock") == [f"the balance is {100 * ranks} after 100 deposits by each of {ranks} ranks"]
    assert output("send_modes") == [
        "a ready send that came too early: FARSPAN_ERR_NOT_READY",
        *(f"received '{mode}'" for mode in ["buffered", "ready", "standard", "synchronous"]),
    ]
    assert output("shared_data", 1)[0].startswith(f"{ranks} ranks each summed 1 MiB to 8589869056;")
    if ranks > 1:
        assert output("workers") == [f"{ranks - 1} workers found that 77031 takes the most steps, 350"]


def test_roles_follow_the_launchers_programs():
    result = run("-n", 3, EXAMPLES / "workers", ":", "-n", 1, EXAMPLES / "workers")
    assert output_of(result) == ["3 workers found that 77031 takes the most steps, 350"]


@needs_plain_build
def test_eight_ranks_hold_a_data_set_once():
    (line,) = output_of(run("-n", 8, EXAMPLES / "shared_data", 256))
    assert 256 <= int(re.search(r"hold (\d+) MiB", line)[1]) <= 320
