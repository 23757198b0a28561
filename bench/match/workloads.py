"""The benchmark's models and shots, made with Stim and cached under the build directory."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import stim
from numpy.typing import NDArray

BUILD = Path(os.environ.get("FARSPAN_BUILD_DIR") or Path(__file__).resolve().parents[2] / "build").resolve()
CACHE = BUILD / "bench/match-inputs"
SEED = 2303
MAX_STIM_DETECTORS = 10**7  # Longer shots come from FoldedSampler.

Indices = NDArray[np.int64]


def memory(task: str, distance: int, rounds: int, noise: float) -> stim.Circuit:
    return stim.Circuit.generated(
        task,
        distance=distance,
        rounds=rounds,
        after_clifford_depolarization=noise,
        before_round_data_depolarization=noise,
        before_measure_flip_probability=noise,
        after_reset_flip_probability=noise,
    )


def model_of(source: stim.Circuit | stim.DetectorErrorModel) -> stim.DetectorErrorModel:
    return source.detector_error_model(decompose_errors=True) if isinstance(source, stim.Circuit) else source


def surface(distance: int, rounds: int, noise: float) -> stim.Circuit:
    return memory("surface_code:rotated_memory_x", distance, rounds, noise)


def repetition(distance: int, rounds: int, noise: float) -> stim.Circuit:
    return memory("repetition_code:memory", distance, rounds, noise)


def toric(size: int, rounds: int, noise: float) -> stim.Circuit:
    """A Z memory with two observables and no boundary, with noise where Stim's own circuits have it."""
    side = 2 * size
    sites = [(x, y) for y in range(side) for x in range(side)]

    def qubit(x: int, y: int) -> int:
        return y % side * side + x % side

    data = [qubit(x, y) for x, y in sites if (x + y) % 2]
    checks = [(x, y) for x, y in sites if (x + y) % 2 == 0]  # Z checks where x is odd.
    ancillas, x_ancillas = [qubit(*site) for site in checks], [qubit(x, y) for x, y in checks if x % 2 == 0]
    steps = [(1, 0), (0, 1), (0, -1), (-1, 0)]

    def cycle(first: bool) -> stim.Circuit:
        circuit = stim.Circuit()
        circuit.append("DEPOLARIZE1", data, noise)
        circuit.append("H", x_ancillas)
        for dx, dy in steps:
            pairs = [(qubit(x, y), qubit(x + dx, y + dy))[:: -1 if x % 2 else 1] for x, y in checks]
            circuit.append("CX", [q for pair in pairs for q in pair])
            circuit.append("DEPOLARIZE2", [q for pair in pairs for q in pair], noise)
        circuit.append("H", x_ancillas)
        circuit.append("MR", ancillas, noise)
        circuit.append("X_ERROR", ancillas, noise)
        for back, (x, y) in enumerate(checks, -len(checks)):
            if x % 2 or not first:
                records = [back] if first else [back, back - len(checks)]
                circuit.append("DETECTOR", [stim.target_rec(record) for record in records], (x, y, 0))
        circuit.append("SHIFT_COORDS", [], (0, 0, 1))
        return circuit

    circuit = cycle(first=True) + cycle(first=False) * (rounds - 1)
    circuit.append("M", data, noise)
    final = {q: stim.target_rec(back) for back, q in enumerate(data, -len(data))}
    for back, (x, y) in enumerate(checks, -len(checks) - len(data)):
        if x % 2:
            around = [final[qubit(x + dx, y + dy)] for dx, dy in steps]
            circuit.append("DETECTOR", [stim.target_rec(back), *around], (x, y, 0))
    circuit.append("OBSERVABLE_INCLUDE", [final[qubit(x, 0)] for x in range(1, side, 2)], 0)
    circuit.append("OBSERVABLE_INCLUDE", [final[qubit(0, y)] for y in range(1, side, 2)], 1)
    return circuit


def si1000(distance: int, rounds: int, noise: float) -> stim.Circuit:
    """Stim's surface code circuit with SI1000's strengths: slow, noisy measurements and good one-qubit gates."""
    clean = memory("surface_code:rotated_memory_z", distance, rounds, 0)
    qubits = set(clean.get_final_qubit_coordinates())

    def noisy(block: stim.Circuit) -> stim.Circuit:
        circuit = stim.Circuit()
        for step in block:
            if isinstance(step, stim.CircuitRepeatBlock):
                circuit += noisy(step.body_copy()) * step.repeat_count
                continue
            if step.name not in ("R", "H", "CX", "M", "MR"):
                circuit.append(step)
                continue
            targets = [target.value for target in step.targets_copy()]
            idle = sorted(qubits - set(targets))
            circuit.append(step.name, targets, 5 * noise if "M" in step.name else ())
            circuit.append("DEPOLARIZE1", idle + targets * (step.name == "H"), noise / 10)
            if step.name == "CX":
                circuit.append("DEPOLARIZE2", targets, noise)
            if step.name in ("R", "MR"):
                circuit.append("X_ERROR", targets, 2 * noise)
                circuit.append("DEPOLARIZE1", idle, 2 * noise)
        return circuit

    return noisy(clean)


def irregular(distance: int, rounds: int, noise: float) -> stim.DetectorErrorModel:
    """The surface code's model unfolded, with every probability scaled by its own factor from 1/2 to 2."""
    generator = np.random.default_rng(SEED)
    lines = str(model_of(surface(distance, rounds, noise)).flattened()).splitlines()
    for index, (line, factor) in enumerate(zip(lines, 2 ** generator.uniform(-1, 1, len(lines)), strict=True)):
        if line.startswith("error("):
            probability, targets = line.removeprefix("error(").split(")", 1)
            lines[index] = f"error({float(probability) * factor}){targets}"
    return stim.DetectorErrorModel("\n".join(lines))


class FoldedSampler:
    """Samples a model in time that follows its events. Stim's samplers take time or memory for every round.

    An error happens when a Poisson process with mean -ln(1 - 2p) / 2 fires an odd number of times, so it is exact to
    throw firings at random iterations of a block and let equal detectors cancel.
    """

    def __init__(self, model: stim.DetectorErrorModel) -> None:
        # The mean, the detectors in the first iteration, and the count and shift of each block around the error.
        self.errors: list[tuple[float, Indices, list[tuple[int, int]]]] = []
        self.generator = np.random.default_rng(SEED)
        self.add_block(model, 0)

    def add_block(self, block: stim.DetectorErrorModel, offset: int) -> int:
        """Returns the detector offset after one pass through the block."""
        for step in block:
            if isinstance(step, stim.DemRepeatBlock):
                first = len(self.errors)
                shift = self.add_block(step.body_copy(), offset) - offset
                for _, _, loops in self.errors[first:]:
                    loops.append((step.repeat_count, shift))
                offset += step.repeat_count * shift
            elif step.type == "shift_detectors":
                offset += step.targets_copy()[0]
            elif step.type == "error":
                detectors = [offset + t.val for t in step.targets_copy() if t.is_relative_detector_id()]
                self.errors.append((-np.log1p(-2 * step.args_copy()[0]) / 2, np.array(detectors, np.int64), []))
        return offset

    def sample(self) -> Indices:
        touched = []
        for mean, detectors, loops in self.errors:
            firings = self.generator.poisson(mean * math.prod(count for count, _ in loops))
            if firings:
                shifts = np.zeros(firings, np.int64)
                for count, shift in loops:
                    shifts += shift * self.generator.integers(count, size=firings)
                touched.append(np.add.outer(shifts, detectors).ravel())
        detectors, times = np.unique(np.concatenate(touched), return_counts=True)
        return np.compress(times % 2 == 1, detectors)


def encode(events: Indices, detectors: int, format_name: str) -> bytes:
    if format_name == "b8":
        packed = np.zeros((detectors + 7) // 8, np.uint8)
        np.bitwise_or.at(packed, events // 8, (1 << events % 8).astype(np.uint8))
        return packed.tobytes()
    runs = np.diff(events, prepend=-1, append=detectors) - 1
    ends = np.cumsum(runs // 255 + 1)
    r8 = np.full(ends[-1], 255, np.uint8)
    r8[ends - 1] = runs % 255
    return r8.tobytes()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An interrupted run leaves no partial file under the final name."""
    print(f"making {path.name}", file=sys.stderr)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.draft")
    yield draft
    draft.replace(path)


@dataclass(frozen=True)
class Workload:
    family: Callable[[int, int, float], stim.Circuit | stim.DetectorErrorModel]
    distance: int
    rounds: int
    noise: float

    @property
    def name(self) -> str:
        return f"{self.family.__name__}_d{self.distance}_r{self.rounds}_p{self.noise}"

    def model(self) -> Path:
        path = CACHE / f"{self.name}.dem"
        if not path.exists():
            with replacing(path) as draft:
                model_of(self.family(self.distance, self.rounds, self.noise)).to_file(draft)
        return path

    def shots(self, count: int, format_name: str = "b8") -> Path:
        """`format_name` is b8 or r8."""
        path = CACHE / f"{self.name}_{count}.{format_name}"
        if path.exists():
            return path
        source = self.family(self.distance, self.rounds, self.noise)
        with replacing(path) as draft:
            if source.num_detectors > MAX_STIM_DETECTORS:
                folded = FoldedSampler(model_of(source))
                with draft.open("wb") as file:
                    file.writelines(encode(folded.sample(), source.num_detectors, format_name) for _ in range(count))
            elif isinstance(source, stim.Circuit):
                source.compile_detector_sampler(seed=SEED).sample_write(count, filepath=draft, format=format_name)
            else:
                sampler = source.compile_sampler(seed=SEED)
                sampler.sample_write(count, det_out_file=draft, det_out_format=format_name, obs_out_file=None)
        return path
