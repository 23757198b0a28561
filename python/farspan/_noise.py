"""Sampling errors from a graph's edges."""

import numpy as np

from ._graphs import Graph
from ._shots import Bits

_generator = np.random.default_rng()


def set_seed(seed: int) -> None:
    """Makes `Matching.add_noise` and `rand_float` repeatable."""
    global _generator
    _generator = np.random.default_rng(seed)


def randomize() -> None:
    """Seeds `Matching.add_noise` and `rand_float` from the operating system, as importing the package does."""
    global _generator
    _generator = np.random.default_rng()


def rand_float(low: float, to: float) -> float:
    """A uniformly random number from `low` up to `to`."""
    return _generator.uniform(low, to)


def sample(graph: Graph) -> tuple[Bits, Bits] | None:
    records, fault_ids = graph.arrays()
    probabilities = records["probability"]
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        return None
    happened = _generator.random(len(records)) < probabilities
    faults = np.bincount(fault_ids[np.repeat(happened, records["fault_count"])], minlength=graph.num_fault_ids)
    ends = np.concatenate([records["first"][happened], records["second"][happened]])
    syndrome = np.bincount(ends[ends >= 0], minlength=graph.num_nodes)
    syndrome[list(graph.boundary)] = 0
    return (faults % 2).astype(np.uint8), (syndrome % 2).astype(np.uint8)
