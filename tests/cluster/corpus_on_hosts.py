#!/usr/bin/env python3
"""Checks farspan-match against a corpus (see tests/match/corpus.py) on two test hosts.

Each case is decoded under the next launcher, in the next layout.
"""

import argparse
import itertools
import os
import re
import sys
from functools import partial
from pathlib import Path
from unittest import mock

from cluster import LAUNCHERS, LAYOUTS, Cluster, make_cluster
from hosts import UnavailableError

sys.path.append(str(Path(__file__).resolve().parents[1] / "match"))
import corpus
import match_cli


def check(cluster: Cluster, launcher: str, layout: str, events: Path, rounds: int) -> None:
    if launcher.startswith("srun"):
        cluster.need_slurm()
    engine = "oshmem" if launcher == "oshrun" else "auto"
    os.environ.update(cluster.environment({"FARSPAN_ENGINE": engine}))
    program = match_cli.BUILD / "bin" / "farspan-match"
    with mock.patch.object(
        match_cli, "command", lambda *words, ranks: cluster.command(launcher, layout, program, *words)
    ):
        corpus.check_weights(events, corpus.Split(ranks=len(LAYOUTS[layout]), rounds=rounds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="DIR")
    parser.add_argument("-k", "--filter", default="", metavar="REGEX", help="only cases whose name matches")
    options = parser.parse_args()
    rows = [row for row in corpus.read_table(options.corpus / "index.tsv") if re.search(options.filter, row["case"])]
    if not rows:
        parser.error(f"no case matches '{options.filter}'")
    ways = zip(*map(itertools.cycle, (LAUNCHERS, LAYOUTS, (3, 0, 10, 2))), strict=False)
    passed = 0
    try:
        with make_cluster() as cluster:
            for row, (launcher, layout, rounds) in zip(rows, ways, strict=False):
                events = options.corpus / row["case"] / row["events"]
                name = f"{row['case']} {launcher} {layout} M={rounds or 'unset'}"
                passed += corpus.passes((name, partial(check, cluster, launcher, layout, events, rounds)))
    except UnavailableError as error:
        print(f"Skipped the corpus on the test hosts: {error}.")
        return 0
    print(f"{passed} of {len(rows)} checks passed on the test hosts")
    return 0 if passed == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
