"""A first load that was killed goes on from its last checkpoint, and takes nothing in the work table on trust."""

import itertools
import re
import signal
import time

import pytest

from harness.pair import Pair
from harness.relay import BULK_LOAD

ROWS = 8000
CREATE = "create table t (id int primary key, code varchar(40) not null unique, n bigint, note varchar(40))"
FILL = f"insert into t select 2 * i, 'code ' || i, i, 'some text' from $series({ROWS})"
DIRECTIONS = [(source, dest) for source in ("postgres", "mysql", "sqlite") for dest in ("postgres", "mysql")]
each_direction = pytest.mark.parametrize("direction", DIRECTIONS, ids="-to-".join)
each_engine = pytest.mark.parametrize("direction", [("postgres",) * 2, ("mysql",) * 2], ids="-to-".join)


@pytest.fixture
def new_pair(database, dbsync):
    def make(direction, *scripts, **keys):
        pair = Pair(dbsync, *map(database, direction), **{"chunk": {"size": 500, "threads": 2}, **keys})
        for script in scripts or (CREATE, FILL):
            pair.source.sql(script)
        pair.source.analyze("t")
        pair.wire = pair.relay("dest")
        return pair

    return make


def strike_at(pair, pattern, skipping, fault):
    """Calls `fault` and cuts the connections just before the destination would get a request that matches."""
    requests = itertools.count()

    def on_request(_, piece):
        if re.search(pattern, piece) and next(requests) == skipping:
            time.sleep(0.5)  # The last checkpoint is on its way to the store.
            fault()
            pair.wire.cut()

    pair.wire.on_request = on_request


def kill_at(pair, pattern, skipping=0):
    """Returns the name of the work table that the killed run leaves."""
    running = []
    strike_at(pair, pattern, skipping, lambda: running[0].process.kill())
    running.append(pair.start())
    running[0].wait().expect(-signal.SIGKILL)
    (work,) = pair.dest.tables()
    return work


def late(pair):
    """The load that starts once three quarters are committed: after PostgreSQL's first round, or MySQL's sixth."""
    loaders = 1 if pair.source.engine == "sqlite" else 2  # Its one reader gives a small round to one loader.
    return BULK_LOAD, 1 if pair.dest.engine == "postgres" else 6 * loaders


def kill_late(pair):
    return kill_at(pair, *late(pair))


def kept(result):
    """The rows that a run says it did not load again."""
    found = re.search(r"kept (\d+) rows", result.stdout)
    return int(found[1]) if found else 0


@each_direction
def test_the_next_run_sends_only_the_rest(new_pair, direction):
    pair = new_pair(direction)
    kill_late(pair)
    before = pair.wire.traffic
    result = pair.sync()
    assert 0.7 * ROWS < kept(result) < 0.8 * ROWS
    assert pair.wire.traffic - before < 0.7 * before
    assert result.writes == (ROWS, 0, 0) and result.job["Progress"]["SourceCount"] == ROWS
    pair.dest.sql("update t set n = 0 where id in (2, 16000)")
    assert pair.settle().writes == (0, 2, 0)


@each_direction
def test_changes_to_the_source_and_to_the_work_table_are_mended(new_pair, direction):
    pair = new_pair(direction, mode="upsert")
    work = kill_late(pair)
    pair.source.sql("update t set note = 'new' where id in (10, 15000); delete from t where id in (20, 15010);"
                    "insert into t values (31, 'a', 1, ''), (15031, 'b', 1, ''), (-5, 'c', 1, ''), (99999, 'd', 1, '')")
    pair.dest.sql(f"update {work} set note = 'SOME TEXT' where id = 4000; delete from {work} where id = 5000;"
                  f"insert into {work} values (6001, 'stray', 1, ''), (15500, 'early', 1, '')")
    assert kept(pair.settle()) > 0.7 * ROWS


@each_engine
def test_a_table_with_no_key_gains_no_copies(new_pair, direction):
    pair = new_pair(("postgres", direction[1]), "create table t (n int, note varchar(40))",
                    f"insert into t select i / 3, 'some text, thrice' from $series({ROWS})")
    work = kill_late(pair)
    pair.dest.sql(f"insert into {work} values (5, 'some text, thrice'), (2600, 'some text, thrice')")
    assert kept(pair.settle()) > 0.7 * ROWS


@each_engine
def test_indexes_that_were_built_are_not_built_again(new_pair, direction):
    pair = new_pair(direction, CREATE, FILL, "alter table t add check (n >= 0)", "create index by_n on t (n)")
    kill_at(pair, rb"rename ")
    pair.source.sql("update t set code = 'x' where id = 2; update t set code = 'code 1' where id = 4;"
                    "update t set code = 'code 2' where id = 2")
    assert kept(pair.settle()) == ROWS
    rules = {"postgres": "select count(*) from (select from pg_indexes where tablename = 't' union all"
                         " select from pg_constraint where conrelid = 't'::regclass and contype = 'c') x",
             "mysql": "select (select count(*) from information_schema.statistics where table_schema = database()) +"
                      " (select count(*) from information_schema.check_constraints"
                      " where constraint_schema = database())"}
    assert pair.dest.rows(rules) == [(4,)]


@each_engine
def test_a_resumed_load_can_be_killed_and_resumed(new_pair, direction):
    pair = new_pair(direction)
    kill_late(pair)
    kill_at(pair, rb"rename ")
    assert kept(pair.settle()) == ROWS


@each_engine
def test_a_retry_resumes_after_a_cut_connection(new_pair, direction):
    pair = new_pair(direction)
    strike_at(pair, *late(pair), lambda: None)
    assert kept(pair.settle()) > 0.7 * ROWS


@each_engine
@pytest.mark.parametrize("event", ["new column", "new default", "altered work table", "lost store", "--full"])
def test_a_load_starts_again_if_its_checkpoint_does_not_apply(new_pair, direction, event):
    pair = new_pair(direction)
    work = kill_late(pair)
    if event == "new column":
        pair.source.sql("alter table t add extra int")
    elif event == "new default":
        pair.source.sql("alter table t alter n set default 7")
    elif event == "altered work table":
        pair.dest.sql(f"create index stray on {work} (note)")
    elif event == "lost store":
        for file in pair.dbsync.folder.glob("store.db*"):
            file.unlink()
    assert kept(pair.sync(*["--full"] * (event == "--full"))) == 0


@pytest.mark.parametrize("keys", [{"mask": {"email": "hash"}}, {"excludeColumns": ["email"]}], ids=["mask", "exclude"])
def test_no_checkpoint_has_a_key_that_the_contract_hides(new_pair, keys):
    pair = new_pair(("mysql", "mysql"), "create table t (email varchar(40) primary key, n int not null unique)",
                    f"insert into t select 'hidden' || i || '@example.com', i from $series({ROWS})",
                    table="t", idColumns=["n"], **keys)
    kill_at(pair, rb"rename ")
    assert not any(b"@example.com" in file.read_bytes() for file in pair.dbsync.folder.glob("store.db*"))
