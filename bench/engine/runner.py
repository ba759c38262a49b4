"""Times dbsync and its peers, each at most once for the same job."""

import copy
import json
import tempfile
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path

from bench.engine.cases import Case, Variant
from bench.engine.digest import digest
from bench.engine.peers import Peer, Recipe, Side
from bench.engine.shapes import NO_CHANGE, NO_CHANGE_BUSY
from bench.engine.stage import Source, Stage, log, run_sql
from bench.engine.timing import Cost, Failure, measure, run
from harness.databases import SQL_ERRORS, Database
from harness.program import BINARY, Dbsync

_MASK_KEY = "benchmark-key-that-hides-nothing"


class Replica:
    """A destination and a store, both empty at first, with the contract that fills them."""

    def __init__(self, stage: Stage, case: Case, source: Source) -> None:
        self.case, self.source = replace(case, change=None), source
        self.synced_edits: int | None = None
        self.database = stage.dests.empty_database(case.engines[1], "replica")
        self._folder = tempfile.TemporaryDirectory(dir=stage.folder)
        self.dbsync = Dbsync(Path(self._folder.name))
        self.dbsync.environment["DBSYNC_MASK_KEY"] = _MASK_KEY
        source_url, dest_url = (
            _as_kind(database, kind).url(read_only=host is stage.sources, port=host.port(database.engine, case.remote))
            for database, kind, host in ((source.database, case.source, stage.sources),
                                         (self.database, case.dest, stage.dests)))
        side = {"url": source_url, "from": case.variant.query} if case.variant.query else source_url
        contract = self.dbsync.contract(side, dest_url, tables=case.shape.tables, **case.variant.keys)
        self.command = [str(BINARY), "run", "--json", str(contract)]

    def catch_up(self) -> None:
        if self.synced_edits != self.source.edits:
            run(self.command, self.dbsync.folder, self.dbsync.environment)
            self.synced_edits = self.source.edits


def _as_kind(database: Database, kind: str) -> Database:
    reached = copy.copy(database)
    reached.odbc = kind.startswith("odbc-")
    return reached


class Runner:
    def __init__(self, stage: Stage, repeat: int, verify: bool) -> None:
        self._stage, self._repeat, self._verify = stage, repeat, verify
        self._results: dict[Hashable, Cost | Failure] = {}
        self._replica: Replica | None = None
        self.table_bytes: dict[Case, int] = {}

    def dbsync(self, case: Case) -> Cost | Failure:
        return self._best(case, f"dbsync: {case}", lambda: self._time_dbsync(case))

    def peer(self, peer: Peer, case: Case) -> Cost | Failure:
        """A reload takes as long whatever changed, so its one time serves many cases."""
        source, dest = case.engines
        change = NO_CHANGE if case.change == NO_CHANGE_BUSY else case.change
        job = Case(dest if peer.is_floor else source, dest, case.shape, change if peer.is_incremental else None,
                   case.remote)
        return self._best((peer, job), f"{peer.name}: {job}", lambda: self._time_peer(peer, job))

    def _best(self, key: Hashable, title: str, attempt: Callable[[], Cost]) -> Cost | Failure:
        if key not in self._results:
            log(title)
            try:
                self._results[key] = min((attempt() for _ in range(self._repeat)), key=lambda cost: cost.seconds)
            except Failure as failure:
                log(f"failed: {failure}")
                self._results[key] = failure
        return self._results[key]

    def _time_dbsync(self, case: Case) -> Cost:
        source = self._stage.source(case.engines[0], case.shape)
        self.table_bytes[case] = source.size
        replica, self._replica = self._replica, None  # A failure leaves none for the next case.
        if not (case.change and replica and replica.case == replace(case, change=None) and replica.source is source):
            replica = Replica(self._stage, case, source)
        if case.change:
            replica.catch_up()
            source.edit(case.change)
        if case.change and case.change != NO_CHANGE:  # A quiet server is not scanned at all.
            for host, engine in zip((self._stage.sources, self._stage.dests), case.engines):
                host.empty_database(engine, "elsewhere").sql("create table t (id int); insert into t values (1)")
        cost, output = measure(self._stage, replica.command, replica.dbsync.folder, case.remote,
                               replica.dbsync.environment)
        progress = json.loads(output)["Jobs"][0]["Progress"]
        if case.change and not case.change.share and progress["Transferred"] + progress["Deleted"]:
            raise Failure("it wrote rows although nothing had changed")
        self._check(source, replica.database, case.variant)
        replica.synced_edits, self._replica = source.edits, replica
        return replace(cost, store_bytes=sum(file.stat().st_size for file in replica.dbsync.folder.glob("store.db*")))

    def _time_peer(self, peer: Peer, job: Case) -> Cost:
        source = self._stage.source(job.source, job.shape)
        dest = self._stage.dests.empty_database(job.dest, "peer")
        with tempfile.TemporaryDirectory(dir=self._stage.folder) as name:
            folder = Path(name)

            def command(recipe: Recipe, remote: bool) -> list[str]:
                sides = (Side(source.database, self._stage.sources.port(job.source, remote)),
                         Side(dest, self._stage.dests.port(job.dest, remote)))
                (folder / "script").write_text(recipe(*sides, job.shape))
                return ["bash", "-eo", "pipefail", "script"]

            if peer.prepare:
                run(command(peer.prepare, remote=False), folder)
            if job.change and job.change.share:
                run_sql(dest, job.shape.edit(job.dest, source.rows, job.change, source.edits + 1))
            cost, _ = measure(self._stage, command(peer.script, job.remote), folder, job.remote)
        self._check(source, dest, job.variant)
        dest.drop()
        return cost

    def _check(self, source: Source, dest: Database, variant: Variant) -> None:
        try:
            if self._verify and digest(dest, source.shape, variant.dest_cells) != source.digest(variant.source_cells):
                raise Failure("wrong rows")
        except SQL_ERRORS as error:
            raise Failure(f"its tables cannot be read: {error}") from error
