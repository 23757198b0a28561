#!/usr/bin/env python3
"""Checks the weights of fresh shots against PyMatching's, over several codes and noise levels, divided at random."""

import argparse
import random
import secrets
import sys
import tempfile
from pathlib import Path

import numpy as np
import pymatching
from match_cli import decode
from match_samples import memory_experiment

DISTANCES = {
    "surface_code:rotated_memory_x": (3, 5, 7),
    "surface_code:rotated_memory_z": (3, 5, 7),
    "surface_code:unrotated_memory_x": (3, 5),
    "surface_code:unrotated_memory_z": (3, 5),
    "repetition_code:memory": (5, 11, 25),
}
NOISES = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02)
BATCH_SHOTS = 5000
TOLERANCE = 1e-8  # Real weights are printed to 9 places, and one unit of integer weight is over ten times this.


def check_batch(seed: int, shots: int, folder: Path) -> str | None:
    """Says what differs, if anything does."""
    rng = random.Random(seed)
    task = rng.choice(list(DISTANCES))
    distance, rounds, noise = rng.choice(DISTANCES[task]), rng.randint(2, 24), rng.choice(NOISES)
    ranks, threads, part = rng.randint(1, 4), rng.randint(1, 3), rng.randint(1, rounds // 2)
    flags = ["--threads", threads, "--rounds_per_partition", part]
    if rng.random() < 0.15:
        flags += ["--partition_axis", 0]
    case = f"{task}, distance {distance}, {rounds} rounds, noise {noise}, {ranks} ranks, {' '.join(map(str, flags))}"

    sample = memory_experiment(folder, distance, rounds, noise, shots, task, seed)
    theirs = pymatching.Matching(sample.dem).decode_batch(sample.events, return_weights=True)[1]
    decoded = decode(sample.model, "--in", sample.b8, *flags, ranks=ranks)
    ours = np.array(decoded.real_weights, dtype=float)
    if len(ours) != shots:
        return f"{case}: {len(ours)} answers for {shots} shots"
    wrong = np.flatnonzero(~(np.abs(ours - theirs) <= TOLERANCE))
    if wrong.size:
        return f"{case}: shot {wrong[0] + 1} weighs {ours[wrong[0]]}, not {theirs[wrong[0]]}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=secrets.randbits(48), help="default: a new one")
    args = parser.parse_args()
    print(f"seed {args.seed}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for seed, done in enumerate(range(0, args.shots, BATCH_SHOTS), start=args.seed):
            shots = min(BATCH_SHOTS, args.shots - done)
            if fault := check_batch(seed, shots, Path(folder)):
                sys.exit(f"{fault}\nTo see it again: --seed {seed} --shots {shots}")
            if (done + shots) % 100_000 == 0 or done + shots == args.shots:
                print(f"{done + shots} shots have PyMatching's weight", flush=True)


if __name__ == "__main__":
    main()
