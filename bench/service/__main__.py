"""Measures `dbsync serve` against its targets: python3 -m bench.service [MEASURE...]"""

import argparse
import functools
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.service import jobs, scheduler
from bench.service.stage import Figure, Stage
from harness.program import Dbsync

MEASURES: dict[str, Callable[[Stage, Dbsync], Iterator[Figure]]] = {
    "schedules": scheduler.many_schedules, "memory": scheduler.memory,
    "nodes": functools.partial(scheduler.nodes, "postgres"),
    "nodes-mysql": functools.partial(scheduler.nodes, "mysql"),
    "pollers": jobs.pollers, "overhead": jobs.overhead, "pct": jobs.pct}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"of {', '.join(MEASURES)} (default: all)")
    parser.add_argument("--rows", type=int, default=2_000_000, help="in the table that jobs sync")
    parser.add_argument("--seed", type=int, default=1, help="for the faults of `nodes`")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - set(MEASURES):
        parser.error(f"no such measure: {', '.join(unknown)}")

    figures: list[Figure] = []
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Stage(Path(folder), arguments.rows, arguments.seed) as stage:
        for name in arguments.measures or MEASURES:
            with stage.fresh_program() as dbsync:
                for figure in MEASURES[name](stage, dbsync):
                    print(figure.row(), flush=True)
                    figures.append(figure)
    return 0 if all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
