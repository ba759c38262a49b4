"""The store as the command line meets it, and the PostgreSQL store with several nodes."""

import contextlib
import os
import signal
import sqlite3
import subprocess

import pytest

from harness.cluster import run_trial
from harness.program import BINARY
from harness.relay import Relay
from harness.waiting import wait_until


def make_newer(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("pragma user_version = 999")


def make_corrupt(path):
    path.write_bytes(b"not a database" * 1000)


def make_foreign(path):
    path.unlink()
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("create table precious (id)")


@pytest.mark.parametrize("spoil, cause", [(make_newer, "newer"), (make_corrupt, "not a database"),
                                          (make_foreign, "not a store")])
def test_an_unusable_store_costs_run_one_warning_and_stops_serve(dbsync, pair, spoil, cause):
    sides = pair()
    contract = dbsync.contract(sides.source, sides.dest, table="t")
    dbsync("diff", contract).expect(1)
    spoil(dbsync.store)
    before = dbsync.store.read_bytes()
    result = dbsync.sync(contract)
    assert result.writes == (10, 0, 0) and result.stderr.count("warning") == 1 and cause in result.stderr
    assert cause in dbsync("serve", "--listen", "127.0.0.1:0").expect(1).stderr
    assert dbsync.store.read_bytes() == before


def test_many_commands_create_and_share_the_default_store(dbsync, pair, serve):
    contracts = [dbsync.contract(sides.source, sides.dest, f"c{n}", table="t") for n in range(6) if (sides := pair())]
    commands = [dbsync.start("run", contract, DBSYNC_STORE="") for contract in contracts]
    assert not any("warning" in command.wait().expect(0).stderr for command in commands)
    assert (dbsync.folder / "state/dbsync").stat().st_mode & 0o777 == 0o700
    assert len(serve(DBSYNC_STORE="").api("GET", "jobs")["Jobs"]) == 6


def test_the_postgresql_store_passes_the_suite_of_the_sqlite_store(database):
    suite = subprocess.run([BINARY.with_name("service_test"), "--gtest_filter=Stored*"], capture_output=True, text=True,
                           env=os.environ | {"DBSYNC_TEST_STORE": database("postgres").url()})
    assert suite.returncode == 0 and "[       OK ]" in suite.stdout, suite.stdout + suite.stderr


@pytest.fixture
def nodes(serve, database):
    store = database("postgres")
    return [serve("--store", store.url(), "--lease", "1s") for _ in range(2)]


def test_any_node_lists_and_cancels_any_job(nodes, pair):
    first, second = nodes
    sides = pair(blocked=True)
    run = sides.start(first, "a")
    assert second.wait("a", "running")["RunID"] == run["RunID"]
    second.api("POST", "sync", sides.contract("a"), status=409)
    second.api("POST", "job/a/cancel")
    assert second.wait("a", "cancelled") == first.job("a")


def test_a_node_that_wakes_after_losing_its_lease_cannot_commit(nodes, pair):
    frozen, other = nodes
    sides = pair(blocked=True)
    sides.dest.sql("create table t (id int primary key, v text)")
    sides.start(frozen, "a")
    frozen.signal(signal.SIGSTOP)
    sides.release()
    failed = other.wait("a", "error")
    frozen.signal(signal.SIGCONT)
    wait_until(lambda: "lost the run's lease" in frozen.log(), "the node to notice")
    assert not sides.dest.rows("select * from t") and frozen.job("a") == failed


def test_a_node_rides_out_a_lost_connection_to_the_store(serve, database, servers, pair):
    store, sides = database("postgres"), pair(blocked=True)
    with Relay(servers["postgres"].port) as relay:
        service = serve("--store", store.url(port=relay.port))
        sides.start(service, "a")
        relay.cut()
        sides.release()
        service.wait("a", "done")
        wait_until(lambda: service.runs("a", "done"), "the run to be recorded")


def test_a_store_that_freezes_does_not_hang_a_command(dbsync, database, servers, pair):
    store, sides = database("postgres"), pair(blocked=True)
    with Relay(servers["postgres"].port) as relay:
        command = dbsync.start("run", "--store", store.url(port=relay.port),
                               dbsync.contract(sides.source, sides.dest, table="t"))
        wait_until(lambda: "dbsync_leases" in store.tables() and store.rows("select 1 from dbsync_leases"), "the run")
        relay.stall()
        sides.release()
        assert command.wait(30).expect(0).stderr.count("warning") == 1
    assert sides.dest.value("select count(*) from t") == 10


def test_shards_show_as_one_job(dbsync, serve, database):
    source, dest, service = database("postgres"), database("postgres"), serve()
    source.sql("create table t (id int primary key); insert into t select i from $series(1000)")
    contract = dbsync.contract(source, dest, "big", table="t")
    dbsync.sync(contract, "--shard", "1/2")
    half = service.job("big")
    assert (half["Status"], half["Progress"]["Pct"]) == ("queued", 50)
    dbsync.sync(contract, "--shard", "0/2")
    whole = service.job("big")
    assert (whole["Status"], whole["Inserted"]) == ("done", 1000)
    assert sum(item["Inserted"] for item in whole["Items"]) == 1000
    assert [run["Shard"] for run in service.runs("big")] == ["0/2", "1/2"]


def test_three_nodes_run_each_time_due_once_while_they_are_killed_and_frozen(dbsync, database):
    tally = run_trial(dbsync, database, "postgres", schedules=10, repeats=4, seed=1)
    assert tally.is_sound and tally.kills and tally.freezes, tally
