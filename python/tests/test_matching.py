"""Loading, changing and showing a graph."""

import doctest

import matplotlib.pyplot as plt
import numpy as np
import pytest
import scipy.sparse
import stim

import farspan


@pytest.mark.parametrize(
    ("model", "category", "message"),
    [
        ("error(0.1) D0 D1 D2\nerror(0.1) D1 D2 D3", farspan.DroppedHyperedgesWarning, "dropped 2 hyperedges"),
        ("error(0.1) D0 D1\nerror(0.1) D0 D1 L0", farspan.ClashingEdgesWarning, "1 parallel edge disagrees"),
    ],
)
def test_what_a_model_loses_is_a_warning_at_the_caller(model, category, message):
    with pytest.warns(category, match=message) as caught:
        farspan.Matching(stim.DetectorErrorModel(model))
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("error")
def test_a_clean_model_gives_no_warning(small):
    assert farspan.Matching(small.circuit).num_detectors == small.model.num_detectors


def test_a_misspelt_argument_is_a_warning():
    with pytest.warns(UserWarning, match="erased_edge"):
        farspan.Matching([[1]]).decode([1], erased_edge=[(0, 1)])


def test_a_malformed_file_is_named_with_its_line(tmp_path):
    (tmp_path / "bad.dem").write_text("error(0.1) D0\nH 0\n")
    with pytest.raises(farspan.ModelError, match=r"bad\.dem, line 2"):
        farspan.Matching.from_detector_error_model_file(tmp_path / "bad.dem")


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_with_other_line_ends_and_a_byte_order_mark(small, tmp_path, newline):
    loaders = farspan.Matching.from_detector_error_model_file, farspan.Matching.from_stim_circuit_file
    for load, content in zip(loaders, (small.model, small.circuit), strict=True):
        (tmp_path / "file").write_text(str(content), encoding="utf-8-sig", newline=newline)
        assert load(tmp_path / "file").edges() == farspan.Matching(small.model).edges()


def test_a_change_reaches_the_next_decode():
    matching = farspan.Matching(stim.DetectorErrorModel("error(0.1) D0 L0"), enable_correlations=True)
    assert matching.decode([1]).tolist() == [1]
    with pytest.raises(ValueError, match="already exists"):
        matching.add_boundary_edge(0)
    assert matching.decode([1], enable_correlations=True).tolist() == [1]
    for fault in 1, 2:
        matching.add_boundary_edge(0, fault, merge_strategy="replace")
        assert matching.decode([1]).tolist() == [0] * fault + [1]
    with pytest.raises(ValueError, match="have changed"):
        matching.decode([1], enable_correlations=True)


def test_weights_that_cannot_be_used():
    matching = farspan.Matching()
    with pytest.warns(UserWarning, match="exceeds maximum"):
        matching.add_edge(0, 1, weight=np.inf)
    with pytest.raises(ValueError, match="not a number"):
        matching.add_edge(0, 1, weight=np.nan)
    assert matching.num_edges == 0


def test_the_callers_matrix_is_not_changed():
    checks = scipy.sparse.csc_matrix(([1, 0], [0, 1], [0, 2]), shape=(2, 1))
    assert farspan.Matching(checks).num_edges == 1
    assert checks.data.tolist() == [1, 0]


def test_the_matrices_of_a_model():
    model = "error(0.1) D1 D0 ^ D2 L1\nerror(0.2) D0 D1\nerror(0.3) D3 D3 L0"
    checks, observables, priors = farspan.Matching(stim.DetectorErrorModel(model)).to_check_matrices()
    assert checks.toarray().tolist() == [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert observables.toarray().tolist() == [[0, 0, 1], [0, 1, 0]]
    assert priors.tolist() == pytest.approx([0.26, 0.1, 0.3])


def test_boundary_nodes_have_no_row():
    matching = farspan.Matching([[1, 0], [1, 1], [0, 1]])
    matching.set_boundary_nodes({0})
    assert matching.to_check_matrices().check_matrix.toarray().tolist() == [[1, 1], [0, 1]]


def test_noise_follows_the_probabilities_and_the_seed():
    checks = scipy.sparse.eye(2000, 2001) + scipy.sparse.eye(2000, 2001, 1)
    matching = farspan.Matching(checks, error_probabilities=0.1)
    farspan.set_seed(5)
    errors, syndrome = matching.add_noise()
    assert errors.dtype == syndrome.dtype == np.uint8
    assert 150 < errors.sum() < 250
    assert syndrome.tolist() == [*(checks @ errors % 2), 0]
    farspan.set_seed(5)
    np.testing.assert_equal(matching.add_noise(), (errors, syndrome))
    farspan.randomize()
    assert (matching.add_noise()[0] != errors).any()
    assert 2 <= farspan.rand_float(2, 3) < 3
    matching.add_boundary_edge(0)
    assert matching.add_noise() is None


def test_draw_shows_nodes_and_fault_ids():
    matching = farspan.Matching()
    matching.add_edge(0, 1, {7, 8}, weight=0)
    matching.add_boundary_edge(2, 9, weight=-1)
    figure = plt.figure()
    matching.draw()
    assert sorted(text.get_text() for text in figure.gca().texts) == ["0", "1", "2", "3", "7, 8", "9"]
    plt.close(figure)


def test_old_names_still_work():
    matching = farspan.Matching(H=[[1]], spacelike_weights=3)
    matching.add_edge(0, 2, qubit_id=4)
    with pytest.deprecated_call():
        graph = matching.to_retworkx()
    with pytest.deprecated_call():
        matching.load_from_retworkx(graph)
    assert [(data["weight"], data["fault_ids"]) for *_, data in matching.edges()] == [(3, {0}), (1, {4})]


def test_the_docstrings_examples():
    result = doctest.testmod(farspan.matching)
    assert result.attempted > result.failed == 0


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csc_matrix, scipy.sparse.csc_array])
def test_a_matrix_may_be_overwritten_once_it_is_loaded(form):
    checks, faults = form(np.array([[1, 1, 0], [0, 1, 1]])), form(np.array([[0, 1, 0], [1, 0, 0]]))
    matching = farspan.Matching(checks, faults_matrix=faults)
    for matrix in checks, faults:
        (matrix if form is np.array else matrix.indices)[:] = 0
    assert matching.decode_batch([[1, 0], [1, 1]]).tolist() == [[0, 1], [1, 0]]


def test_a_sparse_matrix_out_of_order_has_the_same_edges():
    checks = scipy.sparse.csc_matrix(([1, 1, 1, 1], [1, 0, 0, 1], [0, 2, 4]), shape=(2, 2))
    assert [edge[:2] for edge in farspan.Matching(checks).edges()] == [(0, 1)]
    assert checks.indices.tolist() == [1, 0, 0, 1]
