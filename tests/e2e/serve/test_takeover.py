"""A node is lost around a commit, and another takes its time due over."""

import re
import signal
import threading

import pytest

from harness.databases import ENGINES, ODBC_KINDS
from harness.pair import Pair
from harness.relay import BULK_LOAD, COMMIT, Relay
from harness.waiting import wait_until

KEYED, KEYLESS = "create table t (id int primary key, v varchar(20))", "create table t (id int, v varchar(20))"
ROWS = "insert into t values (1, 'secret one'), (2, 'secret two')"
# What both sides have, what then happens in the source, and the rows that a run inserts, updates and deletes.
CHANGES = {
    "insert": (f"{KEYED}; {ROWS}", "insert into t values (3, 'secret three')", (1, 0, 0)),
    "update": (f"{KEYED}; {ROWS}", "update t set v = 'secret' where id = 1", (0, 1, 0)),
    "delete": (f"{KEYED}; {ROWS}", "delete from t where id = 1", (0, 0, 1)),
    "copy": (f"{KEYLESS}; {ROWS}; {ROWS}", "delete from t where id = 1; " + ROWS, (1, 0, 1)),
    "create": ("", f"{KEYED}; {ROWS}", (2, 0, 0)),
}
CASES = [(kind, change) for kind in ENGINES for change in CHANGES] + [(kind, "update") for kind in ODBC_KINDS]


class Scene:
    """One time due, and a first node that runs it."""

    def __init__(self, dbsync, serve, database, kind, change):
        self.serve, self.store, self.struck = serve, database("postgres"), threading.Event()
        self.pair = Pair(dbsync, database("postgres"), database(kind))
        both, edit, self.writes = CHANGES[change]
        self.pair.both(both)
        self.pair.source.sql(edit)
        self.store_relay = dbsync.enter_context(Relay(self.store.server.port))
        self.first = self.node(self.store_relay.port)

    def node(self, port=None):
        return self.serve("--store", self.store.url(port=port), "--lease", "2s", "--contracts", self.folder())

    def folder(self):
        (folder := self.pair.dbsync.folder / "contracts").mkdir(exist_ok=True)
        return folder

    def strike(self, relay, patterns, harm):
        """Starts the run, and calls `harm` before the last of these requests on one connection gets through."""
        seen = {}

        def watch(link, piece):
            if not self.struck.is_set() and re.search(patterns[seen.setdefault(link, 0)], piece):
                seen[link] += 1
                if seen[link] == len(patterns):
                    self.struck.set()
                    harm()

        relay.on_request = watch
        self.pair.keys.update(id="a", schedule={"every": "1h"})
        self.pair.contract().rename(self.folder() / "a.json")
        assert self.struck.wait(30), self.first.log()

    def kill_before_the_commit(self):
        self.strike(self.store_relay, [rb"SET receipt", COMMIT], self.first.running.kill)
        wait_until(lambda: self.store.rows("select 1 from dbsync_leases where receipt is not null"), "the receipt")

    def kill_after_the_commit(self):
        self.strike(self.store_relay, [rb"DELETE FROM dbsync_leases"], self.first.running.kill)

    def take_over(self):
        """The rows that the time due wrote, by the account of a second node."""
        second = self.node()
        (done,) = wait_until(lambda: second.runs("a", "done"), "the time due to be done")
        assert {run["DueTime"] for run in second.runs("a")} == {done["DueTime"]}
        return done["Inserted"], done["Updated"], done["Deleted"]


@pytest.fixture
def scene(dbsync, serve, database):
    return lambda kind, change: Scene(dbsync, serve, database, kind, change)


@pytest.mark.parametrize("kind, change", CASES)
def test_a_commit_that_was_not_recorded_is_found_and_not_repeated(scene, kind, change):
    play = scene(kind, change)
    play.kill_after_the_commit()
    play.pair.assert_synced()
    assert b"secret" not in play.store.value("select receipt from dbsync_leases")
    committed = play.pair.dest.contents()
    play.pair.source.sql("insert into t values (9, 'late')")
    assert play.take_over() == play.writes and play.pair.dest.contents() == committed


@pytest.mark.parametrize("kind, change", zip(ENGINES * 2, CHANGES))
def test_a_commit_that_did_not_happen_is_made(scene, kind, change):
    play = scene(kind, change)
    play.kill_before_the_commit()
    assert play.take_over() == play.writes
    play.pair.assert_synced()


def test_a_commit_whose_rows_were_changed_since_is_not_taken_on_trust(scene):
    play = scene("sqlite", "update")
    play.kill_after_the_commit()
    play.pair.dest.sql("update t set v = 'edited'")
    assert play.take_over() == (0, 2, 0)
    play.pair.assert_synced()


@pytest.mark.parametrize("kind", ["postgres", "mysql"])
@pytest.mark.parametrize("change, requests", [("create", [rb"(?i)create (unlogged )?table"]),
                                              ("insert", [BULK_LOAD + rb"|insert into", COMMIT])])
def test_a_frozen_node_loses_its_locks_and_cannot_commit_when_it_wakes(scene, kind, change, requests):
    play, awake = scene(kind, change), threading.Event()
    play.strike(play.pair.relay("dest"), requests, lambda: (play.first.signal(signal.SIGSTOP), awake.wait(60)))
    assert play.take_over() == play.writes
    play.pair.assert_synced()
    play.pair.dest.sql("delete from t")
    awake.set()
    play.first.signal(signal.SIGCONT)
    wait_until(lambda: re.search("lost the run's lease|may or may not", play.first.log()), "the node to notice")
    assert not play.pair.dest.rows("select * from t") and len(play.first.runs("a", "done")) == 1
