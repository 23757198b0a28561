#!/usr/bin/env python3
"""A model of decoding one long shot on many ranks, from costs measured here. docs/clusters.md explains it.

The network's costs are arguments: take them from build/bench/cluster-openmpi on the cluster in question.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import stim

BUILD = Path(os.environ.get("FARSPAN_BUILD_DIR") or Path(__file__).resolve().parents[2] / "build").resolve()
DISTANCE, NOISE = 21, 0.001
SAMPLE_ROUNDS, SAMPLE_SHOTS, TRIES = 2000, 256, 7
PART_ROUNDS, SHORT_PART_ROUNDS = 100, 20


@dataclass(frozen=True)
class Costs:
    """In microseconds."""

    part: float
    fusion: float
    message: float
    fetch: float  # All that one fusion gets from another node.


def write_sample(folder: Path) -> None:
    circuit = stim.Circuit.generated(
        "surface_code:rotated_memory_x",
        distance=DISTANCE,
        rounds=SAMPLE_ROUNDS,
        after_clifford_depolarization=NOISE,
        before_round_data_depolarization=NOISE,
        before_measure_flip_probability=NOISE,
        after_reset_flip_probability=NOISE,
    )
    circuit.detector_error_model(decompose_errors=True).to_file(folder / "model")
    circuit.compile_detector_sampler(seed=1).sample_write(SAMPLE_SHOTS, filepath=str(folder / "shots"), format="b8")
    (folder / "nothing").touch()


def decode(folder: Path, shots: str, rounds: int) -> tuple[float, int]:
    """The microseconds that one rank takes, and its fusions."""
    files = ["--dem", "model", "--in", shots, "--in_format", "b8", "--out", "answers", "--stats_out", "stats"]
    command = [str(BUILD / "bin/farspan-match"), "predict", *files, "--rounds_per_partition", str(rounds)]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    return (time.perf_counter() - start) * 1e6, json.loads((folder / "stats").read_text())["fusions"]


def measure_part_and_fusion() -> tuple[float, float]:
    """The same shots in two lengths of part differ only in their cuts."""
    runs = [("nothing", PART_ROUNDS), ("shots", PART_ROUNDS), ("shots", SHORT_PART_ROUNDS)]
    with tempfile.TemporaryDirectory() as folder:
        write_sample(Path(folder))
        tries = [[decode(Path(folder), *run) for run in runs] for _ in range(TRIES)]
    (start_up, _), (long, few), (short, many) = map(min, zip(*tries, strict=True))
    fusion = (short - long) / (many - few)
    return (long - start_up - few * fusion) / (SAMPLE_SHOTS * SAMPLE_ROUNDS / PART_ROUNDS), fusion


def shot_time(costs: Costs, rounds: int, ranks: int, ranks_per_node: int) -> float:
    parts = math.ceil(rounds / PART_ROUNDS / ranks)
    levels_within = math.ceil(math.log2(min(ranks, ranks_per_node)))
    levels_between = math.ceil(math.log2(math.ceil(ranks / ranks_per_node)))
    own = parts * costs.part + (parts - 1) * costs.fusion
    # A level between nodes has a signal, and its share of the meetings before and after the shot.
    return own + levels_within * costs.fusion + levels_between * (costs.fusion + costs.fetch + 3 * costs.message)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--message_us", type=float, required=True, help="message_8")
    parser.add_argument("--gigabytes_per_second", type=float, required=True, help="message_1m")
    parser.add_argument("--gets", type=int, default=32, help="round trips of a fusion between nodes")
    parser.add_argument("--bytes", type=int, default=8192, help="cross_node_bytes of such a fusion")
    parser.add_argument("--rounds", type=int, default=10**6)
    parser.add_argument("--ranks_per_node", type=int, default=64)
    options = parser.parse_args()
    fetch = options.gets * 2 * options.message_us + options.bytes / options.gigabytes_per_second / 1e3
    costs = Costs(*measure_part_and_fusion(), options.message_us, fetch)
    print(f"part {costs.part:.1f} us\nfusion {costs.fusion:.1f} us\nfetch {costs.fetch:.1f} us")
    for ranks in (1, 64, 1024):
        print(f"model_{ranks}_ranks {shot_time(costs, options.rounds, ranks, options.ranks_per_node) / 1e3:.2f} ms")


if __name__ == "__main__":
    main()
