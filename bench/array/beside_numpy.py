"""Runs bench/array on two ranks, and then NumPy on one core with the same size and method, as "name value unit"."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

BUILD = Path(os.environ.get("FARSPAN_BUILD_DIR") or Path(__file__).resolve().parents[2] / "build")
SIZE = 20_000_000
REPEATS = 5


def median_ns(run: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(REPEATS):
        prepare()
        start = time.perf_counter_ns()
        run()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times)


def main() -> None:
    command = [str(BUILD / "bin" / "farspan"), "run", "-n", "2", str(BUILD / "bench" / "array")]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300).stdout
    print(output, end="")
    ours = {name: float(value) for name, value, _ in map(str.split, output.splitlines())}
    source = np.random.default_rng(1).random(SIZE)
    dest = source.copy()
    theirs = {
        "reduce": median_ns(source.sum),
        "scan": median_ns(lambda: np.cumsum(source, out=dest)),
        "sort": median_ns(dest.sort, lambda: np.copyto(dest, source)),
    }
    for name, nanoseconds in theirs.items():
        print(f"numpy_{name} {nanoseconds:.0f} ns")
        print(f"{name}_speed_over_numpy {nanoseconds / ours[name]:.2f} x")
    for name in ("reduce", "transform"):
        print(f"{name}_speed_over_hand {ours[name + '_by_hand'] / ours[name]:.2f} x")


if __name__ == "__main__":
    main()
