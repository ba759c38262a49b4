"""Times dbsync beside its peers on servers of its own, and rewrites the table and the plot of the benchmarks' page.

It runs only the cases that FOLDER/results.json lacks; remove that file to start anew.
The exit status is 1 if a run of dbsync failed or left wrong rows. A missed target is only marked.
"""

import argparse
import re
import signal
import sys
from pathlib import Path

from bench.engine import plot
from bench.engine.cases import Beats, Trial
from bench.engine.report import Report
from bench.engine.results import Results
from bench.engine.runner import Runner
from bench.engine.stage import Stage
from bench.engine.suites import SUITES
from bench.engine.timing import Failure
from harness.program import ROOT


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.engine", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="keeps the generated tables and the results")
    parser.add_argument("--match", metavar="REGEX", help="run the cases whose names match, again, and no others")
    parser.add_argument("--peers", action="store_true", help="with --match, time their peers again too")
    parser.add_argument("--scale", type=float, default=1, help="multiply every table's rows by this (default: 1)")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "benchmarks.md",
                        help="the page to rewrite; the plot goes beside it (default: docs/benchmarks.md)")
    parser.add_argument("--list", action="store_true", help="print the cases' names and stop")
    return parser.parse_args()


def forget(results: Results, trial: Trial, with_peers: bool) -> None:
    results.forget(trial.case)
    for target in trial.targets:
        if with_peers and isinstance(target, Beats):
            for peer in target.peers:
                results.forget(trial.case, peer)


def main() -> int:
    arguments = parse_arguments()
    named = {f"{suite}: {trial.case}": trial for suite, trials in SUITES.items() for trial in trials}
    chosen = {name: trial for name, trial in named.items() if re.search(arguments.match or "", name)}
    if arguments.list:
        print("\n".join(chosen))
        return 0
    folder = arguments.folder.resolve()
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)  # The servers may run as other users.
    results = Results(folder / ("results.json" if arguments.scale == 1 else f"results-{arguments.scale:g}.json"))
    if arguments.match:
        for trial in chosen.values():
            forget(results, trial, arguments.peers)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stops the servers too.
    try:
        with Stage(folder, arguments.scale) as stage, Runner(stage, results) as runner:
            for trial in chosen.values():
                runner.run(trial)
    finally:
        report = Report(SUITES, results, arguments.scale)
        report.write(arguments.page)
        plot.draw(report.scores(), arguments.page.with_suffix(".svg"))
    return any(isinstance(results.get(trial.case), Failure) for trial in chosen.values())


if __name__ == "__main__":
    sys.exit(main())
