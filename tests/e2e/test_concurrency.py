"""Runs beside writers, readers and each other, and runs that are stopped."""

import contextlib
import itertools
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.bank import TOTAL, TOTAL_QUERY, Bank, transfers
from harness.databases import DIRECTIONS, ENGINES, ODBC_KINDS
from harness.pair import Pair
from harness.relay import BULK_LOAD, COMMIT
from harness.service import Service
from harness.waiting import wait_until

CREATE = "create table t (id int primary key, v int, note varchar(40))"
FILL = "insert into t select 10 * i, 0, 'enough text for some size ' || i from $series(4000)"
SHARDS = 4
CANCEL_SECONDS = 2
TIMEOUT_SECONDS = 3
each_server = pytest.mark.parametrize("engine", ["postgres", "mysql"])


@pytest.mark.parametrize("direction", [*DIRECTIONS, ("odbc-postgres", "odbc-mysql"), ("odbc-mysql", "odbc-postgres")],
                         ids="-to-".join)
def test_the_total_is_always_right_while_money_moves(direction, database, dbsync):
    bank = Bank(dbsync, *map(database, direction), is_first_load=True, chunk={"size": 500, "threads": 3})
    stop = threading.Event()

    def audit():
        totals = {bank.dest.value(TOTAL_QUERY)}
        while not stop.wait(0.01):
            totals.add(bank.dest.value(TOTAL_QUERY))
        return totals | {bank.dest.value(TOTAL_QUERY)}

    with ThreadPoolExecutor() as pool:
        try:
            writer = pool.submit(transfers, bank.source, stop)
            bank.run().expect(0)
            reader = pool.submit(audit)
            updates = [bank.run().expect(0).writes[1] for _ in range(4)]
        finally:
            stop.set()
    assert reader.result() == {TOTAL}
    assert writer.result() > 1 and any(updates)
    bank.settle()


def hold_at(relay, pattern):
    """Holds up one request that matches. Returns the events that say it has come, and that let it pass."""
    reached, release = threading.Event(), threading.Event()

    def on_request(_, piece):
        if not reached.is_set() and re.search(pattern, piece):
            reached.set()
            release.wait(30)

    relay.on_request = on_request
    return reached, release


@each_server
@pytest.mark.parametrize("exists", [True, False], ids=["re-sync", "first load"])
def test_two_runs_on_one_table_write_each_row_once(engine, exists, database, dbsync):
    """No key would stop a second copy of each row, and the runs share no store."""
    pair = Pair(dbsync, database("sqlite"), database(engine))
    pair.source.sql(f"create table t (id int, v int, note varchar(40)); {FILL}")
    pair.dest.sql("create table t (id int, v int, note varchar(40)); insert into t (id) values (1)" if exists else "")
    reached, release = hold_at(pair.relay("dest"), BULK_LOAD)
    first = pair.start()
    assert reached.wait(30)
    rival = dbsync.contract(pair.source, pair.dest, "rival", table="t")
    second = dbsync.start("run", "--json", "--store", "sqlite:other.db", rival)
    time.sleep(0.5)
    release.set()
    assert first.wait().expect(0).writes[0] == 4000
    result = second.wait()
    assert result.writes == (0, 0, 0) and (result.status == 0 or "dbsync" in result.job["Error"]), result
    pair.assert_synced()


def test_runs_that_start_together_on_a_sqlite_table_write_each_row_once(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("sqlite"))
    pair.source.sql(f"create table t (id int, v int, note varchar(40)); {FILL}")
    contract = pair.contract()
    results = [running.wait() for running in [dbsync.start("run", "--json", contract) for _ in range(3)]]
    assert sum(result.writes[0] for result in results if result.status == 0) == 4000
    pair.assert_synced()


@each_server
def test_readers_see_the_old_rows_while_a_run_is_about_to_commit(engine, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database(engine))
    pair.both(f"{CREATE}; {FILL}")
    pair.source.sql("update t set v = 1")
    reached, release = hold_at(pair.relay("dest"), COMMIT)
    running = pair.start()
    assert reached.wait(30)
    with ThreadPoolExecutor() as pool:
        try:
            assert pool.submit(pair.dest.value, "select sum(v) from t").result(timeout=5) == 0
        finally:
            release.set()
    running.wait().expect(0)


SLOW_QUERIES = {
    "postgres": "select id from t, pg_sleep(60)",
    "mysql": "select id from t where sleep(60) = 0",
    "sqlite": "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) as id from n",
}
BUSY = {"postgres": "select 1 from pg_stat_activity where datname = current_database()"
        " and (wait_event = 'PgSleep' or wait_event_type = 'Lock')",
        "mysql": "select 1 from information_schema.processlist where db = database() and id <> connection_id()"
        " and command <> 'Sleep' and time >= 1"}


@each_server
def test_readers_pass_a_run_that_waits_to_add_a_column(engine, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database(engine))
    pair.both(f"{CREATE}; {FILL}")
    pair.source.sql("alter table t add extra int")
    reached, release = hold_at(pair.relay("dest"), rb"alter table")
    release.set()
    with ThreadPoolExecutor() as pool, contextlib.closing(pair.dest.connect()) as report:
        report.cursor().execute("begin")
        report.cursor().execute("select count(*) from t")
        running = pair.start()
        assert reached.wait(30)
        time.sleep(0.3)
        assert pool.submit(pair.dest.value, "select count(*) from t").result(timeout=5) == 4000
    running.wait().expect(0)
    pair.assert_synced()


def wait_until_busy(running, database):
    if database.engine == "sqlite":
        wait_until(lambda: running.has_open(database.path), "the run to open the file")
        time.sleep(0.3)
    else:
        wait_until(lambda: database.rows(BUSY), "the run to wait on the server")


def ctrl_c(pair, busy):
    running = pair.start()
    wait_until_busy(running, busy)
    running.process.send_signal(signal.SIGINT)
    assert running.wait(CANCEL_SECONDS).expect(1).job["Status"] == "cancelled"


def timeout(pair, busy):
    pair.keys["timeout"] = f"{TIMEOUT_SECONDS}s"
    running = pair.start()
    wait_until_busy(running, busy)
    assert "timeout" in running.wait(TIMEOUT_SECONDS + CANCEL_SECONDS).expect(1).job["Error"]
    del pair.keys["timeout"]


def cancel(pair, busy):
    pair.keys.update(id="slow", schedule={"every": "1h"})
    (folder := pair.dbsync.folder / "contracts").mkdir()
    pair.contract().rename(folder / "slow.json")
    service = Service.serve(pair.dbsync, "--contracts", folder)
    service.wait("slow", "running")
    wait_until_busy(service.running, busy)
    service.api("POST", "job/slow/cancel")
    wait_until(lambda: service.job("slow")["Status"] == "cancelled", "the job to end", CANCEL_SECONDS)


def assert_stops_in_time(stop, pair, busy):
    """`stop` ends the run, and its statement on the server `busy`."""
    stop(pair, busy)
    wait_until(lambda: busy.engine == "sqlite" or not busy.rows(BUSY), "the statement to end", CANCEL_SECONDS)


each_stop = pytest.mark.parametrize("stop, kind", [*((ctrl_c, kind) for kind in (*ENGINES, *ODBC_KINDS)),
                                                   *itertools.product((timeout, cancel), ("postgres", "mysql"))])


@each_stop
def test_a_stop_ends_a_slow_query(stop, kind, database, dbsync):
    pair = Pair(dbsync, database(kind), database("sqlite"), table="t")
    pair.keys["from"] = SLOW_QUERIES[pair.source.engine]
    pair.source.sql(f"{CREATE}; {FILL}")
    assert_stops_in_time(stop, pair, pair.source)
    assert "t" not in pair.dest.tables()


@each_stop
def test_a_stop_ends_a_wait_for_a_lock(stop, kind, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database(kind))
    pair.both(f"{CREATE}; {FILL}")
    pair.source.sql("update t set v = 1")
    with contextlib.closing(pair.dest.connect()) as holder:
        holder.cursor().execute("begin")
        holder.cursor().execute("update t set v = 2 where id = 20000")
        assert_stops_in_time(stop, pair, pair.dest)
    assert pair.dest.value("select sum(v) from t") == 0
    pair.sync()


@each_server
def test_a_timeout_ends_a_run_whose_server_never_answers(engine, database, dbsync):
    pair = Pair(dbsync, database(engine), database("sqlite"), timeout="1s")
    pair.relay("source").stall()
    assert pair.start().wait(1 + CANCEL_SECONDS).expect(1).job["Status"] in ("cancelled", "error")


@each_server
def test_a_killed_first_load_is_finished_with_the_rows_of_now(engine, database, dbsync):
    pair = Pair(dbsync, database(engine), database(engine), chunk={"size": 400, "threads": 1})
    pair.source.sql(f"{CREATE}; {FILL}")
    pair.source.analyze("t")
    reached, release = hold_at(pair.relay("dest"), rb"some size 35\d\d")
    running = pair.start()
    assert reached.wait(30)
    running.kill()
    release.set()
    assert "t" not in pair.dest.tables()
    pair.source.sql("update t set v = 1 where id = 10; delete from t where id = 20; insert into t (id) values (5)")
    pair.settle()


@pytest.fixture(params=[("postgres", "postgres"), ("mysql", "mysql"), ("mysql", "postgres"), ("sqlite", "sqlite")],
                ids="-to-".join)
def sharded(request, database, dbsync):
    return Pair(dbsync, *map(database, request.param), table="t")


@pytest.mark.parametrize("key", ["id", "note", "v, id"])
def test_shards_that_run_at_once_share_the_work(key, sharded, dbsync):
    sharded.source.sql(f"create table t (id int, v int, note varchar(40), primary key ({key})); {FILL}")
    contract = sharded.contract()
    for edit, writes in (("", 4000), ("delete from t where id % 70 = 0", 571)):
        sharded.source.sql(edit)
        shards = [dbsync.start("run", "--json", "--shard", f"{index}/{SHARDS}", contract) for index in range(SHARDS)]
        shares = [sum(shard.wait().expect(0).writes) for shard in shards]
        assert sum(shares) == writes and max(shares) < writes / 2
        sharded.assert_synced()


def test_shards_miss_no_row_while_the_source_changes_between_their_starts(sharded):
    """The edits move every quantile and both ends of the key. They touch only keys that do not end in 0."""
    sharded.source.sql(f"{CREATE}; {FILL}")
    sharded.comparisons = []
    for edit in ("", "update t set v = 1 where id % 30 = 0; delete from t where id % 110 = 0"):
        sharded.source.sql(edit)
        for index in range(SHARDS):
            sharded.source.sql("delete from t where id % 10 <> 0; insert into t (id, v) select"
                               f" {(-1) ** index} * (10 * i + {index * 30000 + 1}), 0 from $series(1500)")
            sharded.run("--shard", f"{index}/{SHARDS}").expect(0)
        sharded.comparisons = ["select * from t where id % 10 = 0"]
        sharded.assert_synced()
    for index in range(SHARDS):
        sharded.run("--shard", f"{index}/{SHARDS}").expect(0)
    sharded.comparisons = None
    sharded.assert_synced()
    sharded.assert_idle()


@each_server
def test_a_whole_run_waits_for_a_shard(engine, database, dbsync):
    """No key would stop a second copy of the shard's rows."""
    pair = Pair(dbsync, database("sqlite"), database(engine), table="t")
    pair.both("create table t (id int, v int, note varchar(40))")
    pair.source.sql(FILL)
    reached, release = hold_at(pair.relay("dest"), BULK_LOAD)
    shard = pair.start("--shard", "0/2")
    assert reached.wait(30)
    whole = dbsync.start("run", "--json", dbsync.contract(pair.source, pair.dest, "whole", table="t"))
    time.sleep(0.5)
    release.set()
    assert shard.wait().expect(0).writes[0] + whole.wait().expect(0).writes[0] == 4000
    pair.assert_synced()
