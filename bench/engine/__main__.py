"""Times dbsync beside its peers on servers of its own, and prints Markdown tables.

The exit status is 1 if a run of dbsync failed or left wrong rows. A missed target is only marked.
"""

import argparse
import contextlib
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

from bench.engine.cases import Beats
from bench.engine.report import Line, heading
from bench.engine.runner import Runner
from bench.engine.stage import Stage
from bench.engine.suites import MEMORY, SUITES
from bench.engine.timing import Failure


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.engine", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the cases whose name matches")
    parser.add_argument("--rows", type=int, default=2_000_000, help="rows of the mixed table (default: %(default)s)")
    parser.add_argument("--repeat", type=int, default=1, help="take the best of this many runs (default: 1)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the generated tables here for next time")
    parser.add_argument("--no-peers", action="store_true", help="time dbsync alone")
    parser.add_argument("--no-verify", action="store_true", help="do not check the rows")
    parser.add_argument("--list", action="store_true", help="print the cases' names and stop")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - SUITES.keys():
        parser.error(f"no such suite: {', '.join(unknown)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    chosen = [(suite, case, targets) for suite in arguments.suites or SUITES for case, targets in SUITES[suite]
              if re.search(arguments.match, str(case))]
    if arguments.list:
        print("\n".join(f"{suite}: {case}" for suite, case, _ in chosen))
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stops the servers too.
    status, last_suite = 0, None
    with contextlib.ExitStack() as stack:
        folder = Path(arguments.keep or stack.enter_context(tempfile.TemporaryDirectory(prefix="dbsync-bench-")))
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)  # The servers may run as other users.
        runner = Runner(stack.enter_context(Stage(folder.resolve(), arguments.rows)), arguments.repeat,
                        not arguments.no_verify)
        print(f"{arguments.rows:,} rows, best of {arguments.repeat}, {os.cpu_count()} cores,"
              f" rows {'not ' * arguments.no_verify}verified.")
        for suite, case, targets in chosen:
            if suite != last_suite:
                print(heading(last_suite := suite))
            wanted = [target for target in targets if not (arguments.no_peers and isinstance(target, Beats))]
            line = Line(runner, case, [*wanted, MEMORY])
            print(line, flush=True)
            status |= isinstance(line.result, Failure)
    return status


if __name__ == "__main__":
    sys.exit(main())
