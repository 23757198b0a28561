"""Runs libFuzzer on each parser in turn, until each has had its share of CPU time or has shown a fault.

FOLDER/TARGET gets the corpus, which later runs go on from, the log, and any input that shows a fault. To see a fault
again: FUZZ_TARGET=TARGET PROGRAM INPUT, or with any compiler, tests/fuzz-replay TARGET INPUT in the build folder.
"""

import argparse
import math
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

from fuzz_inputs import TARGETS

FLAGS = ["-max_len=4096", "-timeout=300", "-report_slow_units=100", "-rss_limit_mb=3000", "-print_final_stats=1"]
FLAGS += ["-entropic_scale_per_exec_time=1"]  # Favours the inputs that run fast.


def children_seconds() -> float:
    """The CPU time of the programs that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def prepare(target: str, folder: Path) -> None:
    """Writes the seeds and the dictionary."""
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target].seeds):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    spelled = ("".join(f"\\x{byte:02x}" for byte in word) for word in TARGETS[target].words)
    (folder / "dictionary").write_text("".join(f'"{word}"\n' for word in spelled))


def fuzz(program: Path, target: str, folder: Path, seconds: float) -> bool:
    """Prints a line of totals, and tells whether the target is sound. libFuzzer counts wall time, hence the loop."""
    prepare(target, folder)
    start, status = children_seconds(), 0
    with (folder / "log").open("w") as log:
        while status == 0 and (left := start + seconds - children_seconds()) > 0:
            command = [str(program), *FLAGS, "-dict=dictionary", f"-max_total_time={math.ceil(left * 1.1)}", "corpus"]
            environment = {**os.environ, "FUZZ_TARGET": target}
            status = subprocess.run(command, cwd=folder, env=environment, stderr=log, check=False).returncode
    text = (folder / "log").read_text(errors="replace")
    runs = sum(map(int, re.findall(r"number_of_executed_units: (\d+)", text)))
    edges = max(map(int, re.findall(r" cov: (\d+)", text)), default=0)
    verdict = f"FAULT: see {folder / 'log'}" if status else "no fault"
    print(f"{target}: {children_seconds() - start:.0f} CPU s, {runs} inputs, {edges} edges, {verdict}", flush=True)
    return status == 0


def main() -> None:
    """Exits with 1 if any target has a fault."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="tests/fuzz of a build by clang with the sanitizer fuzzer-no-link")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=600, help="CPU time for each target (default 600)")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    args = parser.parse_args()
    sound = [fuzz(args.program.resolve(), target, args.folder / target, args.seconds) for target in args.targets]
    sys.exit(0 if all(sound) else 1)


if __name__ == "__main__":
    main()
