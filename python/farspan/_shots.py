"""Checks the arrays that hold shots. Those of integers or booleans pass uncopied, whatever their strides."""

from typing import Any

import numpy as np
import numpy.typing as npt

from ._graphs import Graph

Bits = npt.NDArray[np.uint8]


def event_array(name: str, values: npt.ArrayLike, packed: bool = False) -> npt.NDArray[Any]:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":  # astype() would take None for a number.
            array = np.array([float(value) for value in array.flat]).reshape(array.shape)
        elif array.dtype.kind in "SU" and array.ndim == 0:
            raise ValueError("it is a string")
        elif array.dtype.kind not in "biu":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"`{name}` must be an array of integers or booleans: {error}") from error
    if packed and array.dtype not in (np.uint8, np.int8):
        if len(others := array[(array < 0) | (array > 255) | (array % 1 != 0)]):
            raise ValueError(f"bit-packed `{name}` must hold bytes, not {others[0]}")
        return array.astype(np.uint8)
    if array.dtype.kind == "f":
        if ((array != 0) & (array != 1)).any():
            raise ValueError(f"`{name}` holds floating-point numbers other than 0 and 1")
        return array.astype(np.bool_)
    return array


def _span(least: int, most: int) -> str:
    return str(least) if least == most else f"{least} to {most}"


def one_shot(graph: Graph, values: npt.ArrayLike) -> npt.NDArray[Any]:
    """A shot in one dimension. In two, it has a row for each check and a column for each repetition."""
    shot = event_array("syndrome", values)
    if shot.ndim == 2 and shot.size == graph.num_detectors:
        return shot.T.ravel()
    if shot.ndim != 1 or not graph.num_detectors <= len(shot) <= graph.num_nodes:
        raise ValueError(
            f"the syndrome has shape {shot.shape}, not ({_span(graph.num_detectors, graph.num_nodes)},) or (checks, "
            f"repetitions) with {graph.num_detectors} in all"
        )
    return shot


def many_shots(graph: Graph, values: npt.ArrayLike, packed: bool) -> npt.NDArray[Any]:
    shots = event_array("shots", values, packed)
    least, most = ((count + 7) // 8 if packed else count for count in (graph.num_detectors, graph.num_nodes))
    if shots.ndim != 2 or not least <= shots.shape[1] <= most:
        raise ValueError(
            f"`shots` has shape {shots.shape}, not ({len(shots) if shots.ndim == 2 else 'shots'}, {_span(least, most)})"
            f" for {graph.num_detectors} detectors with `bit_packed_shots={bool(packed)}`"
        )
    return shots
