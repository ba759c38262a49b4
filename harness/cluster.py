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
_IN_DOUBT = "had begun to commit"


@dataclass
class Tally:
    kills: int = 0
    freezes: int = 0
    due: int = 0
    interrupted: int = 0  # Attempts whose node was lost.
    lost: int = 0  # Times due with no run that is done, or runs that are done and left no row.
    done_twice: int = 0
    stray_commits: int = 0  # By an attempt that had lost its lease.
    in_doubt: int = 0  # Attempts killed after the store let them commit. They are run again.
    in_doubt_commits: int = 0  # Those of them that had committed.
    errors: set[str] = field(default_factory=set)

    @property
    def is_sound(self) -> bool:
        return not (self.lost or self.done_twice or self.stray_commits)

    def add(self, runs: list[Json], repeats: int, commits: int) -> None:
        done = collections.Counter(run["DueTime"] for run in runs if run["Status"] == "done")
        in_doubt = sum(_IN_DOUBT in run["Error"] for run in runs)
        extra = commits - done.total()
        self.due += repeats
        self.interrupted += len(runs) - done.total()
        self.lost += repeats - len(done) + max(0, -extra)
        self.done_twice += done.total() - len(done)
        self.stray_commits += max(0, extra - in_doubt)
        self.in_doubt += in_doubt
        self.in_doubt_commits += min(max(0, extra), in_doubt)
        self.errors |= {run["Error"] for run in runs if run["Error"] and "the process that ran it" not in run["Error"]}


def _contract(source: Database, dest: Database, table: str, repeats: int) -> Json:
    return {"source": {"url": source.url(), "from": "select gen_random_uuid() as id from pg_sleep(0.1)"},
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


def run_trial(dbsync: Dbsync, scratch: Scratch, schedules: int, repeats: int, seed: int) -> Tally:
    store, source, dest = (scratch("postgres") for _ in range(3))
    flags = ("--store", store.url(), "--lease", f"{_LEASE_SECONDS}s", "--history", "1000", "--workers", "4")
    nodes = [Service.serve(dbsync, *flags) for _ in range(_NODES)]
    tables = [f"t{number}" for number in range(schedules)]
    dest.sql(";".join(f"create table {table} (id uuid primary key)" for table in tables))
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
