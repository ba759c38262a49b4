"""The scheduler under many schedules, many runs, and nodes that fail."""

import json
import os
import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.service.stage import Figure, Stage, percentile
from harness.cluster import run_trial
from harness.databases import SqliteDatabase
from harness.program import Dbsync
from harness.service import Json, Service
from harness.waiting import wait_until

_SCHEDULES = 10_000
_RUNS = 10_000
_IDLE_SECONDS = 42


def _small_contracts(dbsync: Dbsync, count: int) -> list[Json]:
    source = SqliteDatabase(dbsync.folder)
    source.sql("create table t (id int primary key, v text); insert into t select i, 'v' || i from $series(100)")
    return [{"source": source.url(), "dest": SqliteDatabase(dbsync.folder).url(), "table": "t"} for _ in range(count)]


def _cpu_seconds(service: Service) -> float:
    fields = Path(f"/proc/{service.running.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _resident_megabytes(service: Service) -> float:
    (kilobytes,) = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{service.running.process.pid}/status").read_text())
    return int(kilobytes) / 1024


def _start_delays(service: Service, contracts: list[Json], repeats: int) -> list[float]:
    """Each contract is due once a second, at a moment of its own."""
    for number, contract in enumerate(contracts):
        start = datetime.now(UTC) + timedelta(seconds=2 + number / len(contracts))
        schedule = {"every": "1s", "repeats": repeats, "start": start.isoformat()}
        service.api("PUT", f"schedules/due{number}", contract | {"schedule": schedule})
    time.sleep(repeats + 4)
    runs = [run for number in range(len(contracts)) for run in service.runs(f"due{number}", "done")]
    assert len(runs) == repeats * len(contracts), service.log()[-2000:]
    return [(datetime.fromisoformat(run["StartTime"]) - datetime.fromisoformat(run["DueTime"])).total_seconds() * 1000
            for run in runs]


def many_schedules(_: Stage, dbsync: Dbsync) -> Iterator[Figure]:
    """They are files, which cost more than schedules that were PUT, since the folder is watched."""
    contracts, folder = _small_contracts(dbsync, 20), dbsync.folder / "contracts"
    folder.mkdir()
    for number in range(_SCHEDULES):
        schedule = {"cron": f"{number % 60} {number % 24} * * *", "start": "2100-01-01"}
        (folder / f"idle{number}.json").write_text(json.dumps(contracts[0] | {"schedule": schedule}))
    started = time.monotonic()
    service = Service.serve(dbsync, "--contracts", folder)
    yield Figure(f"Start with {_SCHEDULES:,} contract files", time.monotonic() - started, " s")
    assert service.api("GET", "status")["Schedules"] == _SCHEDULES
    before = _cpu_seconds(service)
    time.sleep(_IDLE_SECONDS)
    yield Figure("Idle CPU with them", 100 * (_cpu_seconds(service) - before) / _IDLE_SECONDS, "%", under=1)
    delays = _start_delays(service, contracts, repeats=25)
    yield Figure(f"From due to start beside them, p99 of {len(delays)} runs", percentile(delays, 0.99), " ms", under=50)


def memory(_: Stage, dbsync: Dbsync) -> Iterator[Figure]:
    service, (contract,) = Service.serve(dbsync), _small_contracts(dbsync, 1)
    sizes = {}
    for number in range(1, _RUNS + 1):
        service.api("POST", "sync", contract | {"id": f"job{number % 200}"})
        if number in (_RUNS // 10, _RUNS):
            wait_until(lambda: "dbsync_workers_busy 0" in service.request("GET", "/metrics").text, "the last run")
            sizes[number] = _resident_megabytes(service)
            yield Figure(f"Resident memory after {number:,} runs", sizes[number], " MB")
    yield Figure("Its growth between the two", 100 * (sizes[_RUNS] / sizes[_RUNS // 10] - 1), "%", under=10)


def nodes(dest_engine: str, stage: Stage, dbsync: Dbsync) -> Iterator[Figure]:
    tally = run_trial(dbsync, stage.scratch, dest_engine, schedules=25, repeats=40, seed=stage.seed)
    trial = f"Three nodes into {dest_engine}, {tally.due:,} times due, {tally.kills} kills, {tally.freezes} freezes"
    yield Figure(f"{trial}: runs interrupted", tally.interrupted)
    yield Figure(f"Times due that were lost {' '.join(tally.errors)}".strip(), tally.lost, under=1)
    yield Figure("Times due that were done twice", tally.done_twice, under=1)
    yield Figure("Commits beyond one for each time due", tally.extra_commits, under=1)
    yield Figure(f"Of {tally.in_doubt} runs lost during their commit, those found to have committed",
                 tally.found_commits)
