"""Surface-code samples, and Hypothesis strategies for graphs."""

import numpy as np
import stim
from hypothesis import strategies as st


class Experiment:
    def __init__(self, distance, rounds, noise, shots):
        self.circuit = stim.Circuit.generated(
            "surface_code:rotated_memory_x",
            distance=distance,
            rounds=rounds,
            after_clifford_depolarization=noise,
            before_round_data_depolarization=noise,
            before_measure_flip_probability=noise,
            after_reset_flip_probability=noise,
        )
        self.model = self.circuit.detector_error_model(decompose_errors=True)
        self.shots, self.actual = self.circuit.compile_detector_sampler(seed=1).sample(shots, separate_observables=True)
        self.packed = pack(self.shots)


def pack(bits):
    return np.packbits(bits, axis=-1, bitorder="little")


def all_shots(width):
    return (np.arange(2**width)[:, np.newaxis] >> np.arange(width) & 1).astype(np.uint8)


NODES = 6
nodes = st.integers(0, NODES - 1)
weights = st.one_of(st.integers(-3, 9), st.floats(0.01, 20), st.floats(-5, -0.01))
probabilities = st.one_of(st.none(), st.floats(0, 1))
strategies = st.sampled_from(["disallow", "independent", "smallest-weight", "keep-original", "replace"])
