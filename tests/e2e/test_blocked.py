"""What happens on one side while a run waits for the other."""

import contextlib

import pytest

from harness.pair import Pair
from harness.waiting import wait_until

PEOPLE = "create table people (id int primary key, tenant int, mail varchar(60))"
WAITING = {
    "postgres": "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
    "mysql": "select count(*) from information_schema.processlist where db = database() and state like 'Waiting for%'",
}
ALTER = {
    "postgres": "set lock_timeout = '20s'; alter table people alter tenant set default 0",
    "mysql": "set lock_wait_timeout = 20; alter table people alter tenant set default 0",
    "sqlite": "create index tenants on people (tenant)",
}


@contextlib.contextmanager
def blocked(pair, lock):
    """Starts a run, and holds it up by running `lock` in the destination first."""
    with contextlib.closing(pair.dest.connect()) as blocker:
        pair.dest.server.execute(blocker, lock)
        running = pair.start()
        wait_until(lambda: pair.dest.value(WAITING), "the run to wait for the destination")
        yield running


def pause_before(database, command):
    """Makes each statement of this kind in a PostgreSQL database wait for the advisory lock 1."""
    database.sql("create function pause() returns event_trigger language plpgsql as"
                 " $$ begin perform pg_advisory_xact_lock_shared(1); end $$;"
                 f"create event trigger pause on ddl_command_start when tag in ('{command}') execute function pause()")


@pytest.mark.parametrize("lock", ["select from people for update", "lock table people"])
def test_the_source_is_not_held_while_the_writes_wait(database, dbsync, lock):
    pair = Pair(dbsync, database("postgres"), database("postgres"))
    pair.both(f"{PEOPLE}; insert into people values (1, 1, null)")
    pair.source.sql("update people set tenant = 2")
    with blocked(pair, f"begin; {lock}") as running:
        pair.source.sql(ALTER)
    assert running.wait().expect(0).writes == (0, 1, 0)


def test_the_source_is_not_held_while_indexes_are_built(database, dbsync):
    pair = Pair(dbsync, database("postgres"), database("postgres"))
    pair.source.sql(f"{PEOPLE}; create index on people (mail); insert into people values (1, 1, null)")
    pause_before(pair.dest, "CREATE INDEX")
    with blocked(pair, "select pg_advisory_lock(1)") as running:
        pair.source.sql(ALTER)
    assert not running.wait().expect(0).job["Notices"]
    pair.assert_synced()


@pytest.mark.parametrize("kind", ["postgres", "mysql", "sqlite", "odbc-postgres", "odbc-mysql", "odbc-sqlite"])
def test_a_blocked_first_load_gives_way_to_the_sources_other_users(database, dbsync, kind):
    pair = Pair(dbsync, database(kind), database("postgres"))
    pair.source.sql(f"{PEOPLE}; insert into people values (1, 1, null)")
    pause_before(pair.dest, "CREATE TABLE")
    with blocked(pair, "select pg_advisory_lock(1)") as running:
        pair.source.sql(ALTER)
    assert any("stalled" in note for note in running.wait().expect(0).job["Notices"])
    pair.assert_synced()


def test_a_blocked_first_load_that_holds_up_nobody_waits(database, dbsync):
    pair = Pair(dbsync, database("postgres"), database("postgres"))
    pair.source.sql(f"{PEOPLE}; insert into people values (1, 1, null)")
    pause_before(pair.dest, "CREATE TABLE")
    with blocked(pair, "select pg_advisory_lock(1)") as running:
        pair.dest.sql("select pg_sleep(5)")
    assert not running.wait().expect(0).job["Notices"]


@pytest.mark.parametrize("kind", ["postgres", "odbc-postgres"])
@pytest.mark.parametrize("moment", ["before the write", "during the write"])
def test_a_destination_schema_that_is_swapped_is_synced_as_it_is_now(database, dbsync, kind, moment):
    pair = Pair(dbsync, database("postgres"), database(kind), tables=["people", "others"])
    pair.both(f"{PEOPLE}; create table others (id int primary key); insert into people values (1, 1, 'a'), (2, 1, 'b')")
    pair.source.sql("update people set tenant = 2 where id = 1; insert into others values (1)")
    pair.dest.sql("create schema next; create table next.people (like people including all);"
                  "create table next.others (like others including all);"
                  "insert into next.people values (1, 1, 'a'), (2, 7, 'stale')")
    lock = "begin; select from people for update"
    if moment == "before the write":
        pair.source.sql("create table cards (id int)")
        pair.keys["tables"].append({"table": "cards", "destTable": "apart.cards"})
        pause_before(pair.dest, "CREATE SCHEMA")
        lock = "select pg_advisory_lock(1)"
    with blocked(pair, lock) as running:
        pair.dest.sql("alter schema public rename to old; alter schema next rename to public")
    running.wait().expect(0)
    assert pair.dest.rows("select * from people order by id") == [(1, 2, "a"), (2, 1, "b")]
    assert pair.dest.rows("select tenant from old.people") == [(1,), (1,)]
