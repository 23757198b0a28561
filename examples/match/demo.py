#!/usr/bin/env python3
"""Samples a surface code with Stim, decodes it on several ranks, and checks every answer against PyMatching."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pymatching
import stim

DISTANCE, ROUNDS, NOISE, SHOTS = 9, 400, 0.002, 1000
BUILD = Path(os.environ.get("FARSPAN_BUILD_DIR") or Path(__file__).resolve().parents[2] / "build").resolve()
FOLDER = BUILD / "demo"
MODEL, EVENTS, WEIGHTS, STATS = (FOLDER / name for name in ("model.dem", "events.b8", "weights.txt", "stats.json"))


def sample() -> tuple[stim.DetectorErrorModel, np.ndarray, np.ndarray]:
    circuit = stim.Circuit.generated(
        "surface_code:rotated_memory_x",
        distance=DISTANCE,
        rounds=ROUNDS,
        after_clifford_depolarization=NOISE,
        before_round_data_depolarization=NOISE,
        before_measure_flip_probability=NOISE,
        after_reset_flip_probability=NOISE,
    )
    model = circuit.detector_error_model(decompose_errors=True)
    events, truth = circuit.compile_detector_sampler().sample(SHOTS, separate_observables=True, bit_packed=True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    model.to_file(MODEL)
    events.tofile(EVENTS)
    return model, events, truth[:, 0]


def farspan_command(ranks: int) -> list[str]:
    """Cuts each shot into four parts, solves them on different ranks and fuses the solutions."""
    words = [BUILD / "bin/farspan", "run", "-n", ranks, BUILD / "bin/farspan-match", "predict", "--dem", MODEL]
    words += ["--in", EVENTS, "--rounds_per_partition", ROUNDS // 4 + 1]
    words += ["--weights_out", WEIGHTS, "--stats_out", STATS, "--time"]
    return [os.path.relpath(word) if isinstance(word, Path) else str(word) for word in words]


def main() -> None:
    model, events, truth = sample()
    print(f"A surface code of distance {DISTANCE}, {ROUNDS} rounds, noise {NOISE}: {SHOTS} fresh shots from Stim.\n")
    matching = pymatching.Matching.from_detector_error_model(model)
    matching.decode_batch(events[:1], bit_packed_shots=True)  # The first call finishes loading the model.
    start = time.perf_counter()
    predictions, weights = matching.decode_batch(events, bit_packed_shots=True, return_weights=True)
    their_time = 1e6 * (time.perf_counter() - start) / SHOTS
    print(f"{'':18}{'us a shot':>10}{'speed':>8}{'mistakes':>10}{'fusions':>9}   weights")
    print(f"{'PyMatching':18}{their_time:10.0f}{1:7.1f}x{np.sum(predictions[:, 0] != truth):10}")

    for ranks in (1, 2, 4) if len(os.sched_getaffinity(0)) >= 4 else (1, 2):
        done = subprocess.run(farspan_command(ranks), capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        our_time = float(done.stderr.split()[-1].removesuffix("us"))
        mistakes = np.sum(np.array(done.stdout.split(), dtype=int) != truth)
        equal = np.sum(np.abs(np.loadtxt(WEIGHTS, usecols=1) - weights) < 1e-8)
        fusions = json.loads(STATS.read_text())["fusions"]
        name = f"Farspan, {ranks} rank{'s' * (ranks > 1)}"
        print(f"{name:18}{our_time:10.0f}{their_time / our_time:7.1f}x{mistakes:10}{fusions:9}", end="")
        print(f"   {equal} of {SHOTS} equal PyMatching's")
        if equal != SHOTS:
            sys.exit("The decoders disagree.")
    print(f"\nThe last command was:\n{shlex.join(farspan_command(ranks))}")


if __name__ == "__main__":
    main()
