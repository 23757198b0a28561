"""What a Matching holds: a model, whose repeat blocks stay folded, or a table of edges that can be changed."""

import math
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, Self, TypeVar, cast

import numpy as np
import numpy.typing as npt

from . import _native
from ._edges import BOUNDARY, MAX_WEIGHT, Edge, EdgeArrays, Indices, check_node, edge_key, edge_name, merge
from ._errors import ClashingEdgesWarning, DroppedHyperedgesWarning, warn

T = TypeVar("T")
_ABSENT = object()


class Graph(ABC):
    """Any number of threads may read one. Its other forms are made when they are first asked for."""

    num_nodes: int
    num_fault_ids: int
    boundary: frozenset[int] = frozenset()

    def __init__(self) -> None:
        self.compiled: dict[bool, _native.Graph] = {}  # By whether it has correlations.
        self._arrays: EdgeArrays | None = None
        self._index: dict[tuple[int, int], Edge] | None = None
        self._derived: dict[object, object] = {}
        self._lock = threading.RLock()

    @property
    @abstractmethod
    def num_edges(self) -> int: ...

    @abstractmethod
    def _list_edges(self) -> EdgeArrays: ...

    @abstractmethod
    def _compile(self, correlations: bool) -> _native.Graph: ...

    @abstractmethod
    def open_ended(self, correlations: bool) -> _native.Graph: ...

    @abstractmethod
    def require_gaps(self) -> None:
        """Raises ValueError if the gaps of native() are not those of this graph."""

    @abstractmethod
    def as_table(self) -> "EdgeTable": ...

    @abstractmethod
    def with_fault_ids(self, count: int) -> "Graph":
        """The graph with `count` fault ids, which is more than it has."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """Built-in values from which from_state() makes the graph again."""

    @property
    def num_detectors(self) -> int:
        return self.num_nodes - len(self.boundary)

    def native(self, correlations: bool = False) -> _native.Graph:
        correlations = bool(correlations)
        if (graph := self.compiled.get(correlations)) is None:
            with self._lock:
                graph = self.compiled[correlations] = self.compiled.get(correlations) or self._compile(correlations)
        return graph

    def derived(self, derive: Callable[[Self], T]) -> T:
        """derive(self), which is kept until the graph changes."""
        if (value := self._derived.get(derive, _ABSENT)) is _ABSENT:
            with self._lock:
                value = self._derived.setdefault(derive, derive(self))
        return cast(T, value)

    def boundary_array(self) -> Indices:
        return np.array(sorted(self.boundary), np.int64)

    def on_boundary(self) -> npt.NDArray[np.bool_]:
        """Indexed by the end of an edge. BOUNDARY finds the extra element at the end."""
        marks = np.zeros(self.num_nodes + 1, np.bool_)
        marks[[*self.boundary, BOUNDARY]] = True
        return marks

    def arrays(self) -> EdgeArrays:
        with self._lock:
            if self._arrays is None:
                self._arrays = self._list_edges()
            return self._arrays

    def index(self) -> dict[tuple[int, int], Edge]:
        """The edges by edge_key(), in the order in which they were added."""
        with self._lock:
            if self._index is None:
                self._index = {edge_key(edge.first, edge.second): edge for edge in self.arrays().edges()}
            return self._index


class ModelGraph(Graph):
    def __init__(self, text: bytes, name: str, correlations: bool) -> None:
        super().__init__()
        self._text, self._name, self._correlations = text, name, bool(correlations)
        self._model = _native.Model(text, os.fsencode(name))
        self._open_ended: dict[bool, _native.Graph] = {}
        self._loaded = self.native(correlations)
        self.num_nodes, self.num_fault_ids = self._loaded.detectors, self._loaded.observables

    def warn_of_losses(self) -> None:
        if count := self._loaded.dropped_hyperedges:
            warn(
                f"{self._name}: dropped {count} hyperedge{'s' * (count > 1)} (errors with three or more detectors); to "
                "keep them, make the model with `decompose_errors=True`",
                DroppedHyperedgesWarning,
            )
        if count := self._loaded.clashing_edges:
            warn(
                f"{self._name}: {count} parallel {'edges disagree' if count > 1 else 'edge disagrees'} on observables "
                "with the first in the model, which decides; add a detector that tells them apart",
                ClashingEdgesWarning,
            )

    @property
    def num_edges(self) -> int:
        return self._loaded.edges

    def _list_edges(self) -> EdgeArrays:
        return EdgeArrays.from_bytes(*self._model.edges())

    def _compile(self, correlations: bool, open_ended: bool = False) -> _native.Graph:
        if correlations and not self._correlations:
            raise ValueError("to decode with correlations, load the model with `enable_correlations=True` too")
        return _native.graph_from_model(self._model, correlations, open_ended)

    def open_ended(self, correlations: bool) -> _native.Graph:
        with self._lock:
            if correlations not in self._open_ended:
                self._open_ended[correlations] = self._compile(correlations, open_ended=True)
            return self._open_ended[correlations]

    def require_gaps(self) -> None:
        """The decoder has all of a model's edges."""

    def as_table(self) -> "EdgeTable":
        return EdgeTable(self.num_nodes, self.num_fault_ids, self.arrays(), from_model=True)

    def with_fault_ids(self, count: int) -> Graph:
        return ModelGraph(self._text + b"\nlogical_observable L%d" % (count - 1), self._name, self._correlations)

    def state(self) -> dict[str, Any]:
        return {"model": self._text, "name": self._name, "correlations": self._correlations}


class EdgeTable(Graph):
    def __init__(
        self, num_nodes: int = 0, num_fault_ids: int = 0, arrays: EdgeArrays | None = None, *, from_model: bool = False
    ) -> None:
        super().__init__()
        self.num_nodes, self.num_fault_ids, self._from_model = num_nodes, num_fault_ids, from_model
        self._arrays, self._index = arrays, {} if arrays is None else None

    def _forget_derived(self) -> None:
        self.compiled, self._derived = {}, {}

    def add(self, edge: Edge, strategy: str) -> None:
        first, second, weight, _, fault_ids = edge
        if not abs(weight) <= MAX_WEIGHT:
            if math.isnan(weight):
                raise ValueError(f"the weight of {edge_name(first, second)} is not a number")
            warn(f"left out {edge_name(first, second)}: its weight {weight} exceeds maximum edge weight {MAX_WEIGHT}")
            return
        with self._lock:
            index, key = self._index or self.index(), edge_key(first, second)
            if (old := index.setdefault(key, edge)) is not edge:
                index[key] = merge(old, edge, strategy)
                fault_ids = index[key].fault_ids
            if key[1] >= self.num_nodes:
                self.num_nodes = key[1] + 1
            if fault_ids and fault_ids[-1] >= self.num_fault_ids:
                self.num_fault_ids = fault_ids[-1] + 1
            if self._arrays is not None:  # Everything else is derived from them.
                self._arrays = None
                self._forget_derived()

    def set_boundary(self, nodes: Iterable[int]) -> None:
        with self._lock:
            self.boundary = frozenset(map(check_node, nodes))
            self.num_nodes = max(self.num_nodes, max(self.boundary, default=-1) + 1)
            self._forget_derived()

    def with_fault_ids(self, count: int) -> Graph:
        with self._lock:
            self.num_fault_ids = count
            self._forget_derived()
        return self

    def as_table(self) -> "EdgeTable":
        return self

    @property
    def num_edges(self) -> int:
        return len(self.arrays().records if self._index is None else self._index)

    def _list_edges(self) -> EdgeArrays:
        return EdgeArrays.from_edges(list(self.index().values()))

    def _edges_to_match(self) -> EdgeArrays:
        """Edges to boundary nodes become boundary edges, and those within the boundary are left out."""
        if not self.boundary:
            return self.arrays()
        on_boundary, records = self.on_boundary(), self.arrays().records.copy()
        first, second = records["first"], records["second"]
        first_on, second_on = on_boundary[first], on_boundary[second]
        first[first_on] = second[first_on]
        second[first_on | second_on] = BOUNDARY
        return EdgeArrays(records, self.arrays().fault_ids).without(first_on & second_on)

    def _compile(self, correlations: bool) -> _native.Graph:
        if correlations and self._from_model:
            raise ValueError("correlations need the model as it was loaded, and its edges or boundary have changed")
        if correlations:
            return self.native()  # Edges that were given one by one are independent.
        edges = self._edges_to_match()
        return _native.graph_from_edges(self.num_nodes, self.num_fault_ids, *edges, self.boundary_array())

    def require_gaps(self) -> None:
        if self.boundary and (reason := self.derived(EdgeTable._unseen_flip)):
            raise ValueError(f"the graph has no complementary gap: {reason}, which matching cannot see")

    def _unseen_flip(self) -> str | None:
        """How an edge that the decoder leaves out, because all boundary nodes are one to it, changes a prediction."""
        ends = self.boundary | {BOUNDARY}
        records, on_boundary = self.arrays().records, self.on_boundary()
        grounded = on_boundary[records["first"]] | on_boundary[records["second"]]
        seen: dict[int, tuple[int, ...]] = {}
        for edge in self.arrays().without(~grounded).edges():
            node = edge.second if edge.first in ends else edge.first
            if node in ends and edge.fault_ids:
                return f"{edge_name(edge.first, edge.second)} lies within the boundary and has fault ids"
            if seen.setdefault(node, edge.fault_ids) != edge.fault_ids:
                return f"node {node} has several edges to the boundary with different fault ids"
        return None

    def open_ended(self, correlations: bool) -> _native.Graph:
        raise ValueError("an open-ended stream needs an unchanged detector error model with a repeat block")

    def state(self) -> dict[str, Any]:
        return {
            "num_nodes": self.num_nodes,
            "num_fault_ids": self.num_fault_ids,
            "edges": self.arrays().records.tobytes(),
            "fault_ids": self.arrays().fault_ids.tobytes(),
            "boundary": sorted(self.boundary),
            "from_model": self._from_model,
        }


def from_state(state: dict[str, Any]) -> Graph:
    if "model" in state:
        return ModelGraph(state["model"], state["name"], state["correlations"])
    arrays = EdgeArrays.from_bytes(state["edges"], state["fault_ids"])
    table = EdgeTable(state["num_nodes"], state["num_fault_ids"], arrays, from_model=state["from_model"])
    table.set_boundary(state["boundary"])
    return table
