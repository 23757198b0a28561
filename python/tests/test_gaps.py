"""The complementary gap."""

import networkx as nx
import numpy as np
import pymatching
import pytest
import scipy.sparse

import farspan


def test_gaps_equal_two_decodes_with_the_observable_as_a_detector(medium):
    matching, shots = farspan.Matching(medium.model), medium.shots[:200]
    checks, observables, priors = matching.to_check_matrices()
    oracle = pymatching.Matching(scipy.sparse.vstack([checks, observables]), np.log((1 - priors) / priors))
    even, odd = (oracle.decode_batch(np.c_[shots, [bit] * len(shots)], return_weights=True)[1] for bit in (0, 1))
    gaps = matching.complementary_gaps(shots)
    np.testing.assert_array_equal(*(np.round(real * matching.weight_scale) for real in (gaps, abs(even - odd))))
    packed = matching.complementary_gaps(medium.packed[:200], bit_packed_shots=True, threads=3)
    np.testing.assert_array_equal(packed, gaps)


def test_a_repetition_code_with_a_fault_id_on_every_edge():
    matching = farspan.Matching(np.eye(99, 100) + np.eye(99, 100, 1))
    shots = np.eye(100, dtype=bool)[[0, 30, 49, 99]]  # The last is on the boundary node.
    assert matching.complementary_gaps(shots).tolist() == [98, 38, 0, 100]


def test_shots_with_one_prediction_or_none():
    gaps = farspan.Matching([[1], [1]]).complementary_gaps([[1, 1], [1, 0]])
    np.testing.assert_array_equal(gaps, [np.inf, np.nan])


def test_a_ring_is_refused_with_the_reason():
    ring = nx.cycle_graph(4)
    ring.edges[0, 1]["fault_ids"] = 3
    with pytest.raises(ValueError, match="flips L3 and avoids the boundary"):
        farspan.Matching(ring).complementary_gaps([[0] * 4])


@pytest.mark.parametrize(
    ("ends", "harmless", "message"),
    [((2, 0), 0, "node 0 has several edges"), ((1, 2), None, r"edge \(1, 2\) lies within the boundary")],
)
def test_an_edge_that_matching_leaves_out_is_refused_if_it_changes_the_prediction(ends, harmless, message):
    matching = farspan.Matching([[1]])
    matching.set_boundary_nodes({1, 2})
    matching.add_edge(*ends, harmless, 2)
    assert matching.complementary_gaps([[1]]).tolist() == [np.inf]
    matching.add_edge(*ends, 1, 2, merge_strategy="replace")
    with pytest.raises(ValueError, match=message):
        matching.complementary_gaps([[1]])
