from typing import Any, TypeAlias, final

import numpy.typing as npt

_Array: TypeAlias = npt.NDArray[Any]

version: str

class ModelError(ValueError, IndexError): ...

@final
class Model:
    def __new__(cls, text: bytes, name: bytes, /) -> Model: ...
    def edges(self) -> tuple[bytes, bytes]:
        """The EDGE records of the unrolled model, and their fault ids."""

@final
class Graph:
    detectors: int
    observables: int
    edges: int
    dropped_hyperedges: int
    clashing_edges: int
    scale: float

    def decode_one(self, shot: object, prediction: _Array, weighted: bool, /) -> float | None:
        """The weight, or None if `shot` is not an integer array of the right shape or has no solution."""

    def decode(
        self,
        shots: _Array,
        packed: bool,
        predictions: _Array,
        packed_predictions: bool,
        weights: _Array,
        reweights: _Array,
        reweight_starts: _Array,
        threads: int,
        /,
    ) -> bytes | None:
        """None if every shot has a solution, and otherwise a byte a shot that is 1 if it has none."""

    def gaps(self, shots: _Array, packed: bool, gaps: _Array, threads: int, /) -> None: ...
    def solve(self, shot: _Array, reweights: _Array, pairs: bool, /) -> bytearray | None:
        """The solution's edges or its sorted matched pairs, as pairs of int64, or None if there is none."""

@final
class Stream:
    pushed: int

    def __new__(cls, graph: Graph, weighted: bool, /) -> Stream: ...
    def push(self, events: _Array, packed: bool, detectors: int, /) -> None: ...
    def finish(self) -> tuple[bytes, float] | None:
        """The packed prediction and the weight, or None if the shot has no solution."""

def graph_from_model(model: Model, correlations: bool, open_ended: bool, /) -> Graph: ...
def graph_from_edges(nodes: int, faults: int, records: _Array, fault_ids: _Array, boundary: _Array, /) -> Graph: ...
