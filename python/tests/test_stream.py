"""Streams, and long runs that stay folded."""

import numpy as np
import pytest
import stim
from experiments import Experiment, pack

import farspan


def test_pieces_of_any_size_give_the_answer_of_the_whole_shot(long_run):
    matching = farspan.Matching(long_run.model)
    stream = matching.stream(track_weight=True)
    for shot, size in zip(long_run.shots, [24, 1001, 13, 10**6], strict=True):
        for first in range(0, len(shot), size):
            piece = shot[first : first + size]
            if size % 2:
                stream.push(pack(piece), packed_detectors=len(piece))
            else:
                stream.push(piece)
        assert stream.num_pushed == len(shot)
        np.testing.assert_equal(stream.finish(return_weight=True), matching.decode(shot, return_weight=True))


def test_an_open_ended_stream_ends_after_any_period():
    stream = farspan.Matching(Experiment(3, 40, 0.01, 0).model).stream(open_ended=True, track_weight=True)
    for rounds in 20, 3000, 400:
        run = Experiment(3, rounds, 0.01, 1)
        stream.push(run.shots[0].reshape(rounds, -1))
        prediction, weight = farspan.Matching(run.model).decode(run.shots[0], return_weight=True)
        assert stream.finish(return_weight=True) == (prediction, pytest.approx(weight))


def test_a_correlated_stream(small):
    matching = farspan.Matching(small.model, enable_correlations=True)
    stream = matching.stream(track_weight=True, enable_correlations=True)
    for shot in small.shots[:20]:
        stream.push(shot)
        assert stream.finish(return_weight=True) == matching.decode(shot, return_weight=True, enable_correlations=True)


def test_boundary_nodes_are_ignored_and_may_be_left_out():
    matching = farspan.Matching(np.eye(4), use_virtual_boundary_node=True)
    matching.set_boundary_nodes({1, 4})
    stream, events = matching.stream(), np.ones(2, np.uint8)
    stream.push(events)
    stream.push([3], packed_detectors=2)
    assert (stream.finish().tolist(), events.tolist()) == ([1, 0, 1, 1], [1, 1])


def test_a_mistake_keeps_the_shot():
    stream = farspan.Matching([[1], [1]]).stream()
    stream.push([1])
    for mistake, message in [
        (stream.finish, "ends after 1 of"),
        (lambda: stream.push([1, 1]), "past the graph's 2"),
        (lambda: stream.push([1, 1], packed_detectors=1), r"shape \(2,\), not \(1,\)"),
        (lambda: stream.finish(return_weight=True), "track_weight"),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()
    stream.push([1])
    assert stream.finish().tolist() == [1]


def test_a_shot_with_no_solution_ends_the_shot():
    stream = farspan.Matching([[1], [1]]).stream()
    stream.push([1, 0])
    with pytest.raises(farspan.UnmatchedError):
        stream.finish()
    assert stream.num_pushed == 0


def test_only_a_repeat_block_can_be_open_ended():
    for graph in [[1]], stim.DetectorErrorModel("error(0.1) D0"):
        with pytest.raises(ValueError, match="repeat block"):
            farspan.Matching(graph).stream(open_ended=True)


def test_a_model_too_long_to_unroll_loads_and_decodes():
    rounds = 100_000_000
    model = f"error(0.1) D0 L0\nrepeat {rounds} {{\nerror(0.1) D0 D1\nshift_detectors 1\n}}"
    matching = farspan.Matching(stim.DetectorErrorModel(model))
    matching.ensure_num_fault_ids(2)
    assert (matching.num_detectors, matching.num_edges) == (rounds + 1, rounds + 1)
    shot = np.zeros((1, rounds // 8 + 1), np.uint8)
    shot[0, [0, -2]] = 1, 3
    assert matching.decode_batch(shot, bit_packed_shots=True).tolist() == [[1, 0]]
