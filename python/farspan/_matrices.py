"""Graphs from check matrices, and check matrices from graphs."""

import operator
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from scipy.sparse import csc_matrix, issparse

from ._edges import BOUNDARY, EDGE, MAX_NODES, Edge, EdgeArrays, Indices, check_strategy, merge
from ._graphs import EdgeTable, Graph


class CheckMatrices(NamedTuple):
    """A matching graph with a column for each edge, in the order of `Matching.edges()`."""

    check_matrix: csc_matrix
    """A row for each detector, in ascending order. Boundary nodes have none."""
    observables_matrix: csc_matrix
    """A row for each observable, or fault id."""
    priors: npt.NDArray[np.float64]
    """Each edge's error probability, or -1 if it has none."""


class _Ones(NamedTuple):
    """The ones of column j are in the rows `indices[indptr[j] : indptr[j + 1]]`, which ascend."""

    shape: tuple[int, ...]
    indptr: Indices
    indices: Indices


def _canonical(name: str, matrix: Any) -> csc_matrix:
    """SciPy's constructors cost more than all else for a small matrix, so one that is in order is only read."""
    if issparse(matrix) and matrix.format == "csc" and matrix.has_canonical_format and matrix.data.all():
        return matrix
    try:
        copy = csc_matrix(matrix, copy=True)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"`{name}` must be a dense or sparse matrix, which this {type(matrix).__name__} is not") from error
    copy.sum_duplicates()
    copy.eliminate_zeros()
    return copy


def _binary_matrix(name: str, matrix: Any) -> _Ones:
    if type(matrix) is np.ndarray and matrix.ndim == 2 and matrix.dtype.kind in "biuf":
        columns, rows = matrix.T.nonzero()
        values, starts = matrix[rows, columns], columns.searchsorted(np.arange(matrix.shape[1] + 1))
    else:
        matrix = _canonical(name, matrix)
        values, starts, rows = matrix.data[: matrix.nnz], matrix.indptr, matrix.indices[: matrix.nnz]
    if len(others := values[values != 1]):
        raise ValueError(f"`{name}` must hold only zeros and ones, not {others[0]}")
    return _Ones(matrix.shape, starts, rows.astype(np.int64))


def _per_item(name: str, values: Any, default: float, count: int, item: str) -> npt.NDArray[np.float64]:
    """One number for all items, or one for each."""
    try:
        array = np.asarray(default if values is None else values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"`{name}` must be a number or an array of numbers: {error}") from error
    if array.shape not in ((), (count,)):
        raise ValueError(f"`{name}` has shape {array.shape}, not ({count},): one for each {item} of the check matrix")
    return array


def _columns_as_edges(checks: _Ones, faults: _Ones | None, weights: Any, probabilities: Any) -> EdgeArrays:
    columns = checks.shape[1]
    starts = checks.indptr[:-1]
    ones = checks.indptr[1:] - starts
    if len(heavy := (ones > 2).nonzero()[0]):
        raise ValueError(f"column {heavy[0]} of the check matrix has {ones[heavy[0]]} ones; an edge has at most two")
    rows = np.concatenate([checks.indices, [BOUNDARY, BOUNDARY]])
    records = np.empty(columns, EDGE)
    records["first"] = rows[starts]
    records["second"] = np.where(ones == 2, rows[starts + 1], BOUNDARY)
    records["weight"] = _per_item("weights", weights, 1, columns, "column")
    records["probability"] = _per_item("error_probabilities", probabilities, -1, columns, "column")
    records["fault_count"] = 1 if faults is None else np.diff(faults.indptr)
    fault_ids = np.arange(columns) if faults is None else faults.indices
    return EdgeArrays(records, fault_ids).without(ones == 0)


def _merge_parallel(edges: EdgeArrays, rows: int, strategy: str) -> EdgeArrays:
    keys = edges.records["first"].astype(np.uint64) * np.uint64(rows + 1) + (edges.records["second"] + 1).view("u8")
    ordered = np.sort(keys)
    if not np.count_nonzero(ordered[1:] == ordered[:-1]):
        return edges
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    # Each edge goes through merge() with its own index in place of its fault ids, to show whose are kept.
    merged: dict[int, Edge] = {}
    parallel = np.flatnonzero(np.bincount(groups)[groups] > 1)
    for index, record in zip(parallel.tolist(), edges.records[parallel].tolist(), strict=True):
        first, edge = firsts[groups[index]], Edge._make((*record[:4], (index,)))
        merged[first] = merge(merged[first], edge, strategy) if first in merged else edge
    sources = np.arange(len(keys))
    for first, edge in merged.items():
        sources[first] = source = edge.fault_ids[0]
        edges.records["weight"][source], edges.records["probability"][source] = edge.weight, edge.probability
    return edges.take(sources[np.sort(firsts)])


def _repeat(layer: EdgeArrays, rows: int, repetitions: int, weights: Any, probabilities: Any) -> EdgeArrays:
    spacelike = np.tile(layer.records, repetitions)
    shifts = np.repeat(np.arange(repetitions) * rows, len(layer.records))
    spacelike["first"] += shifts
    spacelike["second"] += np.where(spacelike["second"] == BOUNDARY, 0, shifts)
    timelike = np.zeros((repetitions - 1, rows), EDGE)
    timelike["first"] = np.arange(timelike.size).reshape(timelike.shape)
    timelike["second"] = timelike["first"] + rows
    timelike["weight"] = _per_item("timelike_weights", weights, 1, rows, "row")
    timelike["probability"] = _per_item("measurement_error_probabilities", probabilities, -1, rows, "row")
    return EdgeArrays(np.concatenate([spacelike, timelike.ravel()]), np.tile(layer.fault_ids, repetitions))


def from_check_matrix(
    check_matrix: Any,
    *,
    faults_matrix: Any,
    weights: Any,
    error_probabilities: Any,
    repetitions: int | None,
    timelike_weights: Any,
    measurement_error_probabilities: Any,
    merge_strategy: str,
    use_virtual_boundary_node: bool,
) -> EdgeTable:
    check_strategy(merge_strategy)
    checks = _binary_matrix("check_matrix", check_matrix)
    faults = None if faults_matrix is None else _binary_matrix("faults_matrix", faults_matrix)
    rows, columns = checks.shape
    if faults is not None and faults.shape[1] != columns:
        raise ValueError(f"`faults_matrix` has shape {faults.shape} but the check matrix has {checks.shape}")
    repetitions = 1 if repetitions is None else operator.index(repetitions)
    if repetitions < 1 or rows * repetitions >= MAX_NODES:
        raise ValueError(f"`repetitions` must be 1 or more and give under {MAX_NODES} detectors, not {repetitions}")

    edges = _merge_parallel(_columns_as_edges(checks, faults, weights, error_probabilities), rows, merge_strategy)
    if repetitions > 1:
        edges = _repeat(edges, rows, repetitions, timelike_weights, measurement_error_probabilities)
    table = EdgeTable(rows * repetitions, columns if faults is None else faults.shape[0], edges)
    grounded = edges.records["second"] == BOUNDARY
    if not use_virtual_boundary_node and grounded.any():
        edges.records["second"][grounded] = table.num_nodes
        table.set_boundary([table.num_nodes])
    return table


def _ones_at(rows: Indices, columns: Indices, shape: tuple[int, int]) -> csc_matrix:
    return csc_matrix((np.ones(len(rows), np.uint8), (rows, columns)), shape=shape)


def to_check_matrices(graph: Graph) -> CheckMatrices:
    records, fault_ids = graph.arrays()
    boundary, columns = graph.boundary_array(), np.arange(len(records))
    ends = np.concatenate([records["first"], records["second"]])
    flipped = ~graph.on_boundary()[ends] & np.tile(records["first"] != records["second"], 2)
    rows = ends[flipped] - np.searchsorted(boundary, ends[flipped])
    probabilities = records["probability"]
    return CheckMatrices(
        _ones_at(rows, np.tile(columns, 2)[flipped], (graph.num_detectors, len(records))),
        _ones_at(fault_ids, np.repeat(columns, records["fault_count"]), (graph.num_fault_ids, len(records))),
        np.where((probabilities >= 0) & (probabilities <= 1), probabilities, -1.0),
    )
