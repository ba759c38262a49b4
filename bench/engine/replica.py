"""A destination that dbsync keeps in sync, by each way to start it."""

import contextlib
import copy
import datetime
import json
import re
import shlex
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.engine.cases import Case, Way
from bench.engine.stage import Source, Stage
from bench.engine.timing import LONGEST_SECONDS, Cost, Failure, Shell, loopback_bytes, measure
from harness.databases import Database, ServerDatabase
from harness.program import BINARY, Dbsync
from harness.service import Service
from harness.waiting import wait_until

_MASK_KEY = "benchmark-key-that-hides-nothing"
_KILL_SHARE = 0.8


def _as_kind(database: Database, kind: str) -> Database:
    reached = copy.copy(database)
    reached.odbc = kind.startswith("odbc-")
    return reached


def _command(verb: str, *flags: str) -> str:
    return shlex.join([str(BINARY), verb, "--json", *flags, "contract.json"])


def _post(service: Service, contract: dict[str, Any]) -> float:
    """Seconds from the request to its answer."""
    start = time.perf_counter()
    answer = service.request("POST", "/v1/api/sync", contract)
    if answer.json["Status"] != "done":
        raise Failure(answer.json["Error"])
    return time.perf_counter() - start


def _schedule(service: Service, contract: dict[str, Any]) -> float:
    """Seconds from the time due to the job's end."""
    def ended() -> dict[str, Any] | None:
        job = service.job(contract["id"])
        return job if job.get("EndTime") and datetime.datetime.fromisoformat(job["EndTime"]) > due else None

    due = datetime.datetime.fromtimestamp(int(time.time() + 1.2), datetime.timezone.utc)
    service.api("PUT", f"schedules/{contract['id']}", {**contract, "schedule": {"once": f"{due:%Y-%m-%dT%H:%M:%S}"}})
    job = wait_until(ended, "the scheduled run", LONGEST_SECONDS)
    if job["Status"] != "done":
        raise Failure(job["Error"])
    return (datetime.datetime.fromisoformat(job["EndTime"]) - due).total_seconds()


class Replica(contextlib.ExitStack):
    """A destination and a store, both empty at first, with the contract that fills them."""

    def __init__(self, stage: Stage, case: Case, source: Source) -> None:
        super().__init__()
        self._stage, self.case, self.source = stage, replace(case, change=None), source
        self._synced_edits: int | None = None
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=stage.folder)))
        self._dbsync = self.enter_context(Dbsync(self._folder))
        self._dbsync.environment["DBSYNC_MASK_KEY"] = _MASK_KEY
        self._shell = Shell(self._folder, self._dbsync.environment)
        self._empty()
        source_url, dest_url = (
            _as_kind(database, kind).url(read_only=host is stage.sources, port=host.port(database.engine, case.remote))
            for database, kind, host in ((source.database, case.source, stage.sources),
                                         (self.database, case.dest, stage.dests)))
        side = {"url": source_url, "from": case.variant.query} if case.variant.query else source_url
        self._contract = self._dbsync.contract(side, dest_url, id="bench", tables=case.shape.tables,
                                               **case.variant.keys)
        self._script = f"{_command('run')} > run.json"
        if case.way is Way.SHARDS:
            self._script = f"{_command('run', '--shard=0/2')} &\n{_command('run', '--shard=1/2')}\nwait $!"

    def catch_up(self, always: bool) -> None:
        """An untimed run, if the source was edited since the last."""
        if always or self._synced_edits != self.source.edits:
            self._shell.run(self._script)
            self._synced_edits = self.source.edits

    def sync(self) -> Cost:
        """A timed run, in the case's way."""
        ways: dict[Way, Callable[[], Cost]] = {
            Way.DIFF: self._diff, Way.RESUME: self._resume,
            Way.HTTP: lambda: self._serve(_post), Way.SCHEDULE: lambda: self._serve(_schedule)}
        cost = ways.get(self.case.way, self._run)()
        self._synced_edits = self.source.edits
        return replace(cost, store_bytes=sum(file.stat().st_size for file in self._store_files()),
                       table_bytes=self.source.size)

    def writes(self, verb: str = "run") -> list[int]:
        """The counts that the last such command printed."""
        progress = json.loads((self._folder / f"{verb}.json").read_text())["Jobs"][0]["Progress"]
        return [progress[name] for name in ("Inserted", "Updated", "Deleted")]

    def _store_files(self) -> list[Path]:
        return list(self._folder.glob(f"{self._dbsync.store.name}*"))

    def _empty(self) -> None:
        self.database = self._stage.dests.empty_database(self.case.engines[1], "replica")
        for file in self._store_files():
            file.unlink()

    def _run(self, script: str | None = None) -> Cost:
        cost = measure(self._stage, self.case.remote, lambda: self._shell.run(script or self._script))
        if cost.is_stopped:
            raise Failure(f"no end after {cost.seconds:g} s")
        return cost

    def _diff(self) -> Cost:
        cost = self._run(f"{_command('diff')} > diff.json || [ $? = 1 ]")
        self._shell.run(self._script)
        if self.writes("diff") != self.writes():
            raise Failure("diff's counts are not those of the run after it")
        return cost

    def _resume(self) -> Cost:
        """A whole load tells how many bytes it takes. The next is killed on the way, and the third is timed."""
        share = _KILL_SHARE * self._run().wire_bytes
        self._empty()
        mark = loopback_bytes() + share
        with self._shell.start(self._script) as process:
            while loopback_bytes() < mark and process.poll() is None:
                time.sleep(0.002)
            if process.poll() is not None:
                raise Failure("the load ended before it could be killed")
        assert isinstance(self.database, ServerDatabase)
        sessions = self.database.sessions
        wait_until(lambda: not sessions(), "the killed run's sessions to end", LONGEST_SECONDS)
        return self._run()

    def _serve(self, request: Callable[[Service, dict[str, Any]], float]) -> Cost:
        service = Service.serve(self._dbsync)
        try:
            contract = json.loads(self._contract.read_text())
            cost = measure(self._stage, self.case.remote, lambda: Cost(request(service, contract)))
            status = Path(f"/proc/{service.running.process.pid}/status").read_text()
            (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", status)
            return replace(cost, peak_bytes=int(kilobytes) * 1024)
        finally:
            service.running.process.terminate()
            service.running.wait()
