"""Three nodes share a PostgreSQL store and run schedules, while they are killed and frozen at random.

Every attempt at a run reads one new random key and appends it, so a destination's rows count its commits.
"""

import collections
import random
import signal
import time
from dataclasses import dataclass, field

from harness.databases import Database, Scratch
from harness.program import Dbsync
from harness.service import Json, Service

_NODES = 3
_LEASE_SECONDS = 1


@dataclass
class Tally:
    kills: int = 0
    freezes: int = 0
    due: int = 0
    interrupted: int = 0  # Attempts whose node was lost.
    lost: int = 0  # Times due with no run that is done, or runs that are done and left no row.
    done_twice: int = 0
    extra_commits: int = 0  # Beyond one for each run that is done.
    in_doubt: int = 0  # Attempts whose node was lost after the store let them commit.
    found_commits: int = 0  # Those of them that had committed, as their successors found.
    errors: set[str] = field(default_factory=set)

    @property
    def is_sound(self) -> bool:
        return not (self.lost or self.done_twice or self.extra_commits)

    def add(self, runs: list[Json], repeats: int, commits: int) -> None:
        done = collections.Counter(run["DueTime"] for run in runs if run["Status"] == "done")
        extra = commits - done.total()
        self.due += repeats
        self.interrupted += len(runs) - done.total()
        self.lost += repeats - len(done) + max(0, -extra)
        self.done_twice += done.total() - len(done)
        self.extra_commits += max(0, extra)
        self.in_doubt += sum("had begun to commit" in run["Error"] for run in runs)
        self.found_commits += sum("an earlier try had committed" in "".join(run["Notices"]) for run in runs)
        self.errors |= {run["Error"] for run in runs if run["Error"] and "the process that ran it" not in run["Error"]}


def _contract(source: Database, dest: Database, table: str, repeats: int) -> Json:
    return {"source": {"url": source.url(), "from": "select md5(random()::text) as id from pg_sleep(0.1)"},
            "dest": dest.url(), "table": table, "idColumns": ["id"], "mode": "append",
            "schedule": {"every": "1s", "repeats": repeats}}


def _harm(node: Service, chance: random.Random, tally: Tally) -> None:
    if chance.random() < 0.5:
        tally.kills += 1
        node.restart()
    else:
        tally.freezes += 1
        node.signal(signal.SIGSTOP)
        time.sleep(chance.uniform(0.5, 2.5) * _LEASE_SECONDS)
        node.signal(signal.SIGCONT)


def _has_finished(store: Database) -> bool:
    return not store.rows("select 1 from dbsync_schedules where due is not null union select 1 from dbsync_leases")


def run_trial(dbsync: Dbsync, scratch: Scratch, dest_engine: str, schedules: int, repeats: int, seed: int) -> Tally:
    store, source, dest = scratch("postgres"), scratch("postgres"), scratch(dest_engine)
    flags = ("--store", store.url(), "--lease", f"{_LEASE_SECONDS}s", "--history", "1000", "--workers", "4")
    nodes = [Service.serve(dbsync, *flags) for _ in range(_NODES)]
    tables = [f"t{number}" for number in range(schedules)]
    dest.sql(";".join(f"create table {table} (id varchar(32) primary key)" for table in tables))
    for table in tables:
        nodes[0].api("PUT", f"schedules/{table}", _contract(source, dest, table, repeats))

    tally, chance = Tally(), random.Random(seed)
    deadline = time.monotonic() + 60 + 20 * repeats
    while not _has_finished(store) and time.monotonic() < deadline:
        _harm(chance.choice(nodes), chance, tally)
        time.sleep(chance.uniform(0, 0.6))
    time.sleep(_LEASE_SECONDS)  # The node that was woken last has its chance to commit.
    for table in tables:
        tally.add(nodes[0].runs(table), repeats, dest.value(f"select count(*) from {table}"))
    return tally
