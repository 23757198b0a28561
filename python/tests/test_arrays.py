"""Shots of any dtype, strides and width."""

import numpy as np
import pytest
from experiments import pack

import farspan


def mirror(detectors):
    """Predicts each shot itself."""
    return farspan.Matching(np.eye(detectors, dtype=np.uint8), use_virtual_boundary_node=True)


def layouts(array):
    yield array
    yield np.asfortranarray(array)
    yield np.repeat(np.repeat(array, 2, axis=0), 3, axis=1)[::2, ::3]
    yield array[::-1, ::-1].copy()[::-1, ::-1]
    yield np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)  # Read-only and unaligned.


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", ">u2", "i4", "u4", "i8", ">i8", "u8", "f8", "O"])
@pytest.mark.parametrize("detectors", [1, 8, 29, 67])
def test_any_dtype_and_strides(dtype, detectors):
    matching, bits = mirror(detectors), np.random.default_rng(0).integers(0, 2, (9, detectors), np.uint8)
    for shots in layouts(bits.astype(dtype)) if dtype != "O" else [bits.astype(dtype), bits.tolist()]:
        np.testing.assert_array_equal(matching.decode_batch(shots), bits, strict=True)
        np.testing.assert_array_equal(matching.decode(shots[4]), bits[4], strict=True)


@pytest.mark.parametrize("dtype", ["u1", "i1", "i8"])
@pytest.mark.parametrize("detectors", [3, 64, 70])
def test_packed_shots_and_predictions(dtype, detectors):
    packed = pack(np.random.default_rng(0).integers(0, 2, (9, detectors)))
    for shots in layouts(packed.astype(dtype)):
        got = mirror(detectors).decode_batch(shots, bit_packed_shots=True, bit_packed_predictions=True)
        np.testing.assert_array_equal(got, packed, strict=True)


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8"])
def test_every_value_but_zero_is_an_event(dtype):
    values = np.array([1 << bit for bit in range(8 * np.dtype(dtype).itemsize)], dtype)
    shots = values[:, np.newaxis] * (np.arange(29) % 3 == 0)
    np.testing.assert_array_equal(mirror(29).decode_batch(shots), shots != 0)


def test_a_long_shot_is_read_in_pieces(long_run):
    matching = farspan.Matching(long_run.model)
    wanted = matching.decode_batch(long_run.packed, bit_packed_shots=True, return_weights=True)
    for shots in long_run.shots, np.asfortranarray(long_run.shots, np.int16):
        np.testing.assert_equal(matching.decode_batch(shots, return_weights=True), wanted)


@pytest.mark.parametrize("width", range(8, 12))
def test_boundary_nodes_may_be_left_out_and_their_events_are_ignored(width):
    matching = farspan.Matching()
    for node in range(10):
        matching.add_boundary_edge(node, node)
    matching.set_boundary_nodes({2, 9, 10})
    shots, wanted = np.ones((2, width), np.uint8), [[node not in (2, 9) and node < width for node in range(10)]] * 2
    assert matching.decode_batch(shots).tolist() == wanted
    assert matching.decode_batch(pack(shots), bit_packed_shots=True).tolist() == wanted
    assert matching.decode(shots[0]).tolist() == wanted[0]


def test_an_empty_graph_decodes_empty_shots():
    assert farspan.Matching().decode([]).shape == (0,)
    predictions, weights = farspan.Matching().decode_batch(np.zeros((3, 0)), return_weights=True, threads=2)
    assert (predictions.shape, weights.tolist()) == ((3, 0), [0, 0, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.decode(np.zeros(11, bool)), r"shape \(11,\), not \(12,\)"),
        (lambda m: m.decode(np.zeros((5, 2), bool)), r"shape \(5, 2\), not \(12,\)"),
        (lambda m: m.decode(1), r"shape \(\), not \(12,\)"),
        (lambda m: m.decode_batch(np.zeros((5, 2), bool)), r"shape \(5, 2\), not \(5, 12\)"),
        (lambda m: m.decode_batch(np.zeros(12, bool)), r"shape \(12,\), not \(shots, 12\)"),
        (lambda m: m.decode_batch(np.zeros((5, 12), "u1"), bit_packed_shots=True), r"shape \(5, 12\), not \(5, 2\)"),
        (lambda m: m.decode_batch([[0, 0], [0, 16]], bit_packed_shots=True), "shot 1 has a bit set past its 12"),
        (lambda m: m.decode_batch([[0, 256]], bit_packed_shots=True), "must hold bytes"),
        (lambda m: m.decode_batch([[1.5, 0]], bit_packed_shots=True), "must hold bytes, not 1.5"),
        (lambda m: m.decode(b"010000000000"), "it is a string"),
        (lambda m: m.decode([0.5] * 12), "other than 0 and 1"),
        (lambda m: m.decode_batch([[0] * 12, [0]]), "must be an array"),
        (lambda m: m.decode_batch([[0] * 12], threads=-1), "-1"),
    ],
)
def test_bad_shots_are_refused_with_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(mirror(12))


def test_a_shot_with_no_solution_does_not_lose_the_batch():
    with pytest.raises(farspan.UnmatchedError, match="shot 1 and 1 more") as caught:
        farspan.Matching([[1], [1]]).decode_batch([[1, 1], [1, 0], [1, 1], [0, 1]], return_weights=True)
    assert caught.value.shots == [1, 3]
    np.testing.assert_equal(caught.value.result, ([[1], [0], [1], [0]], [1, 0, 1, 0]))
