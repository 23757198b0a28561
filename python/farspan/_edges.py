"""Edges, one at a time and as arrays, and how parallel ones merge. A probability of -1 is an unknown one."""

import math
import operator
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

BOUNDARY = -1
MAX_WEIGHT = 2**24 - 1
MAX_NODES = 4_000_000_000
MAX_FAULT_IDS = 2**24
MERGE_STRATEGIES = ("disallow", "independent", "smallest-weight", "keep-original", "replace")

EDGE = np.dtype(
    [("first", "<i8"), ("second", "<i8"), ("weight", "<f8"), ("probability", "<f8"), ("fault_count", "<i8")]
)

Indices = npt.NDArray[np.int64]


class Edge(NamedTuple):
    first: int
    second: int
    weight: float
    probability: float
    fault_ids: tuple[int, ...]

    def attributes(self) -> dict[str, Any]:
        probability = self.probability if 0 <= self.probability <= 1 else -1.0
        return {"fault_ids": set(self.fault_ids), "weight": self.weight, "error_probability": probability}


class EdgeArrays(NamedTuple):
    """Never changed once made."""

    records: npt.NDArray[np.void]  # Of dtype EDGE.
    fault_ids: Indices  # Those of each edge in turn.

    @staticmethod
    def from_bytes(records: bytes, fault_ids: bytes) -> "EdgeArrays":
        return EdgeArrays(np.frombuffer(records, EDGE), np.frombuffer(fault_ids, "<i8"))

    @staticmethod
    def from_edges(edges: list[Edge]) -> "EdgeArrays":
        records = np.fromiter(((u, v, weight, p, len(ids)) for u, v, weight, p, ids in edges), EDGE, len(edges))
        return EdgeArrays(records, np.fromiter(chain.from_iterable(edge.fault_ids for edge in edges), np.int64))

    def edges(self) -> Iterator[Edge]:
        fault_ids = iter(self.fault_ids.tolist())
        for first, second, weight, probability, count in self.records.tolist():
            yield Edge(first, second, weight, probability, tuple(islice(fault_ids, count)))

    def take(self, indices: Indices) -> "EdgeArrays":
        """A copy of these edges."""
        records = self.records[indices]
        counts = records["fault_count"]
        moves = np.cumsum(self.records["fault_count"])[indices] - np.cumsum(counts)
        return EdgeArrays(records, self.fault_ids[np.repeat(moves, counts) + np.arange(counts.sum())])

    def without(self, unwanted: npt.NDArray[np.bool_]) -> "EdgeArrays":
        return self.take(np.flatnonzero(~unwanted)) if np.count_nonzero(unwanted) else self


def edge_key(first: int, second: int) -> tuple[int, int]:
    return (first, second) if first <= second else (second, first)


def edge_name(first: int, second: int) -> str:
    return f"the boundary edge of node {first}" if second == BOUNDARY else f"the edge ({first}, {second})"


def check_node(node: Any) -> int:
    index = operator.index(node)
    if not 0 <= index < MAX_NODES:
        raise ValueError(f"a node must be from 0 to {MAX_NODES - 1}, not {index}")
    return index


def check_fault_ids(fault_ids: Any) -> tuple[int, ...]:
    """Takes an integer, a collection of them, or None or -1 for none."""
    if fault_ids is None:
        return ()
    if type(fault_ids) is int and 0 <= fault_ids < MAX_FAULT_IDS:
        return (fault_ids,)
    try:
        if hasattr(fault_ids, "__iter__"):
            ids = tuple(sorted(set(map(operator.index, fault_ids))))
        else:
            ids = () if fault_ids == -1 else (operator.index(fault_ids),)
    except TypeError:
        raise TypeError(f"`fault_ids` must be an integer or a set of integers, not {fault_ids!r}") from None
    if ids and ids[0] < 0:
        raise TypeError(f"a fault id must not be negative, as in {fault_ids!r}")
    if ids and ids[-1] >= MAX_FAULT_IDS:
        raise ValueError(f"fault id {ids[-1]} is past the limit of {MAX_FAULT_IDS - 1}")
    return ids


def check_fault_count(value: Any) -> int:
    count = operator.index(value)
    if count < 0:
        raise TypeError(f"`min_num_fault_ids` must not be negative, as {count} is")
    if count > MAX_FAULT_IDS:
        raise ValueError(f"{count} fault ids are past the limit of {MAX_FAULT_IDS}")
    return count


def check_strategy(strategy: str) -> None:
    if strategy not in MERGE_STRATEGIES:
        raise ValueError(f"`merge_strategy` must be one of {', '.join(MERGE_STRATEGIES)}, not {strategy!r}")


def _log_sum(a: float, b: float) -> float:
    """ln(e^a + e^b), without overflow."""
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


def merge(old: Edge, new: Edge, strategy: str) -> Edge:
    """What is left of two parallel edges. Its ends are in the order of `old`'s."""
    if strategy == "disallow":
        raise ValueError(f"{edge_name(old.first, old.second)} already exists, and `merge_strategy` is 'disallow'")
    if strategy == "independent":
        # The odds against exactly one of two errors, whose own odds against are x and y, are (1 + xy) / (x + y).
        weight = _log_sum(0, old.weight + new.weight) - _log_sum(old.weight, new.weight)
        p, q = old.probability, new.probability
        known = 0 <= p <= 1 and 0 <= q <= 1
        return old._replace(weight=weight, probability=p * (1 - q) + q * (1 - p) if known else -1.0)
    if strategy == "replace" or (strategy == "smallest-weight" and new.weight < old.weight):
        return Edge(old.first, old.second, *new[2:])
    return old
