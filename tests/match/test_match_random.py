"""Seeded random graphs and random cuts, against brute force, PyMatching and the decoder's own proofs."""

import itertools
import os
import random

import numpy as np
import pymatching
import pytest
import stim
from match_cli import decode, run
from match_samples import NO_SOLUTION, WEIGHT_KINDS, random_graph, write_shots


def cases(usual):
    """(seed, kind), with the kinds in turn. FARSPAN_TEST_EFFORT multiplies their number, as in the C tests."""
    count = usual * int(os.environ.get("FARSPAN_TEST_EFFORT", "1"))
    return pytest.mark.parametrize(("seed", "kind"), list(zip(range(count), itertools.cycle(WEIGHT_KINDS))))


def random_splits(seed):
    """(ranks, flags): whole, then cut on one worker, on threads and on ranks."""
    rng = random.Random(seed)
    yield 0, ["--threads", 1]
    for ranks, threads in ((0, 1), (0, rng.randint(2, 3)), (rng.randint(2, 4), 1)):
        yield ranks, ["--threads", threads, "--rounds_per_partition", rng.choice((1, 1, 2, 3, 5))]


def weights_of(predictions, least):
    """The least weight that gives each shot together with its prediction."""
    return least[[int(prediction[::-1], 2) for prediction in predictions], np.arange(least.shape[1])]


@cases(12)
def test_every_shot_of_a_small_graph_gets_the_brute_force_answer(tmp_path, seed, kind):
    graph = random_graph(seed, detectors=6 + seed % 5, kind=kind)
    model = graph.write(tmp_path / "model.dem")
    every_shot = (np.arange(1 << graph.detectors)[:, None] >> np.arange(graph.detectors) & 1).astype(bool)
    events = write_shots(tmp_path / "events", "b8", every_shot)
    least = graph.brute_force()
    best = least.min(axis=0)
    expected = [None if weight == NO_SOLUTION else weight for weight in best.tolist()]

    for ranks, flags in random_splits(seed):
        for verify in ([], ["--verify"]):
            decoded = decode(model, "--in", events, *flags, *verify, ranks=ranks)
            assert decoded.weights == expected, (ranks, flags, verify)
            assert np.array_equal(weights_of(decoded.predictions, least), best), (ranks, flags, verify)
        plain = run("predict", "--dem", model, "--in", events, *flags, ranks=ranks)
        assert plain.status == (3 if None in expected else 0), plain.stderr
        assert sum("no solution" in line for line in plain.messages) == expected.count(None)
        assert np.array_equal(weights_of(plain.stdout.decode().split(), least), best), (ranks, flags)


@cases(6)
def test_a_larger_graph_gets_pymatchings_weights_and_a_proof(tmp_path, seed, kind):
    graph = random_graph(seed, detectors=30 * (1 + seed % 7), kind=kind, observables=(1, 9, 70)[seed % 3])
    model = graph.write(tmp_path / "model.dem")
    shots = graph.sample(seed, 100)
    events = write_shots(tmp_path / "events", "b8", shots)
    matching = pymatching.Matching.from_detector_error_model(stim.DetectorErrorModel.from_file(model))
    _, expected = matching.decode_batch(shots, return_weights=True)

    for ranks, flags in random_splits(seed):
        for verify in ([], ["--verify"]):
            decoded = decode(model, "--in", events, *flags, *verify, ranks=ranks)
            assert decoded.real_weights == pytest.approx(expected, rel=0, abs=1e-8), (ranks, flags, verify)
