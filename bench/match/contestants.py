"""Timed runs of farspan-match and of PyMatching. Every time is in microseconds."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pymatching
from workloads import BUILD

# A process starts with its parent's peak memory, so a small parent has to do the measuring.
PEAK_MEMORY = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def execute(*words: object, ranks: int = 1) -> subprocess.CompletedProcess[str]:
    launcher = [BUILD / "bin/farspan", "run", "-n", ranks] if ranks > 1 else []
    command = [str(word) for word in (*launcher, *words)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done


def predict_words(model: Path, shots: Path, threads: int = 1) -> list[object]:
    return [BUILD / "bin/farspan-match", "predict", "--dem", model, "--in", shots, "--threads", threads]


def time_predict(model: Path, shots: Path, *flags: object, ranks: int = 1, threads: int = 1) -> float:
    """A shot's time in a fresh process: reading b8, decoding and writing predictions, but not loading the model."""
    with tempfile.TemporaryDirectory() as folder:
        words = [*predict_words(model, shots, threads), "--out", Path(folder, "predictions"), "--time", *flags]
        return float(execute(*words, ranks=ranks).stderr.split()[-1].removesuffix("us"))


def time_load(model: Path) -> float:
    """The whole life of a process that is given no shots."""
    start = time.perf_counter()
    execute(*predict_words(model, Path("/dev/null")))
    return 1e6 * (time.perf_counter() - start)


def peak_mebibytes(model: Path, shots: Path) -> float:
    words = [*predict_words(model, shots), "--out", "/dev/null", "--weights_out", "/dev/null"]
    return int(execute(sys.executable, "-S", "-c", PEAK_MEMORY, *words).stdout) / 1024


def latency_figures(program: str, model: Path, shots: Path, ranks: int = 1) -> dict[str, tuple[float, str]]:
    output = execute(BUILD / "bench" / program, model, shots, shots.suffix[1:], ranks=ranks).stdout
    return {name: (float(value), unit) for name, value, unit in map(str.split, output.splitlines())}


class Peer:
    """PyMatching, with its model loaded and its shots in memory."""

    def __init__(self, model: Path, shots: Path, correlated: bool = False) -> None:
        self.correlated = correlated
        start = time.perf_counter()
        self.matching = pymatching.Matching.from_detector_error_model_file(str(model), enable_correlations=correlated)
        stride = (self.matching.num_detectors + 7) // 8
        self.decode(np.zeros((1, stride), np.uint8))  # The first call builds the search graph.
        self.load_time = 1e6 * (time.perf_counter() - start)
        self.shots = np.fromfile(shots, np.uint8).reshape(-1, stride)
        self.weights: np.ndarray = np.zeros(0)

    def decode(self, shots: np.ndarray) -> None:
        _, self.weights = self.matching.decode_batch(
            shots,
            return_weights=True,
            bit_packed_shots=True,
            bit_packed_predictions=True,
            enable_correlations=self.correlated,
        )

    def time(self) -> float:
        """A shot's time in decode_batch, which finds the weights whether or not it is asked for them."""
        start = time.perf_counter()
        self.decode(self.shots)
        return 1e6 * (time.perf_counter() - start) / len(self.shots)


def alternate(runs: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, float]:
    """Each run's median, over turns that they take one after another."""
    turns = [{name: run() for name, run in runs.items()} for _ in range(repeats)]
    return {name: statistics.median(turn[name] for turn in turns) for name in runs}
