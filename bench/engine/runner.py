"""Times dbsync and its peers, each at most once for the same job, and verifies every run."""

import contextlib
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench.engine.cases import Beats, Case, Near, Trial, Variant
from bench.engine.digest import Digest, digest, index_count
from bench.engine.peers import EDITED, IN_PLACE_FLOOR, Job, Peer, Side
from bench.engine.replica import Replica
from bench.engine.results import Results, name_of
from bench.engine.shapes import QUIET, Shape
from bench.engine.stage import Stage, log
from bench.engine.timing import LONGEST_SECONDS, Cost, Failure, Shell, measure
from harness.databases import SQL_ERRORS, Database

_MOST_RUNS = 3
_REPEAT_SECONDS = 2.0  # A measurement is repeated while it has taken less, with its preparation.


def _verify(dest: Database, shape: Shape, variant: Variant, expected: list[Digest]) -> None:
    try:
        if digest(dest, shape, variant.dest_cells) != expected:
            raise Failure("wrong rows")
    except SQL_ERRORS as error:
        raise Failure(f"its tables cannot be read: {error}") from error
    if index_count(dest) < shape.table_count * (bool(shape.key) + len(shape.indexes)):
        raise Failure("a key or an index is missing")


class Runner(contextlib.ExitStack):
    def __init__(self, stage: Stage, results: Results) -> None:
        super().__init__()
        self._stage, self._results = stage, results
        self._replica: Replica | None = None

    def run(self, trial: Trial) -> None:
        """Measures what the trial needs and the results lack."""
        for target in reversed(trial.targets):  # Slower rivals first, so that a stopped peer need not run again.
            if isinstance(target, Beats):
                self._race(trial.case, target.peers)
            elif isinstance(target, Near):
                self._dbsync(target.other)
        self._dbsync(trial.case)

    def _dbsync(self, case: Case) -> None:
        if self._results.get(case) is None:
            self._record(case, None, lambda: self._time_dbsync(case))

    def _race(self, case: Case, peers: tuple[Peer, ...]) -> None:
        """Each peer is stopped once it has taken longer than the best before it."""
        for position, peer in enumerate(peers):
            leader = self._results.fastest(case, peers[:position])
            patience = leader[1].seconds if leader else LONGEST_SECONDS
            known = self._results.get(case, peer)
            if known is None or (isinstance(known, Cost) and known.is_stopped and known.seconds < patience):
                self._record(case, peer, lambda: self._time_peer(peer, case.for_peer(peer), patience))

    def _record(self, case: Case, peer: Peer | None, attempt: Callable[[], Cost]) -> None:
        start = time.monotonic()
        try:
            costs = [attempt()]
            while len(costs) < _MOST_RUNS and time.monotonic() - start < _REPEAT_SECONDS and not costs[0].is_stopped:
                costs.append(attempt())
            best = min(costs, key=lambda cost: cost.seconds)
            self._results.put(case, peer, best)
            outcome = f"{'over ' * best.is_stopped}{best.seconds:.3f} s"
        except Failure as failure:
            self._results.put(case, peer, failure)
            self._replica = self._replica if peer else None
            outcome = f"failed: {failure}"
        log(f"{name_of(case, peer)}: {outcome} ({time.monotonic() - start:.1f} s in all)")

    def _replica_for(self, case: Case) -> Replica:
        """Neighbouring cases that differ only by their change share one."""
        source = self._stage.source(case.engines[0], case.shape)
        last = self._replica
        if case.change and last and last.case == replace(case, change=None) and last.source is source:
            return last
        self.close()
        self._replica = self.enter_context(Replica(self._stage, case, source))
        return self._replica

    def _time_dbsync(self, case: Case) -> Cost:
        replica = self._replica_for(case)
        source = replica.source
        if case.change:
            replica.catch_up(always=case.change == QUIET)
            source.edit(case.change)
        if case.change and case.change != QUIET:
            for host, engine in zip((self._stage.sources, self._stage.dests), case.engines):
                host.database(engine, "other").sql("create table if not exists t (id int); insert into t values (1)")
        cost = replica.sync()
        if case.change and not case.change.share and any(replica.writes()):
            raise Failure("it wrote rows although nothing had changed")
        _verify(replica.database, source.shape, case.variant, source.digest(case.variant.source_cells))
        return cost

    def _time_peer(self, peer: Peer, case: Case, patience: float) -> Cost:
        stage = self._stage
        source = stage.source(case.source, case.shape)
        dest = stage.dests.empty_database(case.dest, "peer")

        def job(remote: bool) -> Job:
            return Job(Side(source.database, stage.sources.port(case.source, remote)),
                       Side(dest, stage.dests.port(case.dest, remote)), source.shape, case.change)

        with tempfile.TemporaryDirectory(dir=stage.folder) as folder:
            shell = Shell(Path(folder))
            if peer.prepare:
                shell.run(peer.prepare(job(remote=False)))
            cost = measure(stage, case.remote, lambda: shell.run(peer.script(job(case.remote)), patience))
            if not cost.is_stopped:
                _verify(dest, source.shape, case.variant, digest(dest, replace(source.shape, stem=EDITED), {})
                        if peer is IN_PLACE_FLOOR else source.digest({}))
        stage.dests.empty_database(case.dest, dest.name)  # Waits for what a stopped peer has left running.
        return cost
