"""What the store remembers never makes a run skip a change."""

import contextlib
import itertools
import os
import random
import re
import shutil
import subprocess
import threading
import time
import uuid

import pytest

from harness.databases import ServerDatabase
from harness.pair import Pair
from harness.relay import COMMIT
from harness.servers import Mysql, Postgres
from harness.waiting import wait_until

CREATE = "create table t (id int primary key, a varchar(40), b varchar(40), n bigint)"
FILL = "insert into t select 2 * i, 'some text in row ' || i, 'more text', i from $series(3000)"
POSTGRES, MYSQL = ("postgres", "postgres"), ("mysql", "mysql")
SERVER_DIRECTIONS = [POSTGRES, MYSQL, ("postgres", "mysql"), ("mysql", "postgres")]
each_direction = pytest.mark.parametrize("direction", SERVER_DIRECTIONS, ids="-to-".join)
each_engine = pytest.mark.parametrize("direction", [POSTGRES, MYSQL], ids="-to-".join)
each_side = pytest.mark.parametrize("side", ["source", "dest"])


def warm_up(pair, *scripts, remembered=True):
    """Syncs a table that is large enough for the store to remember it."""
    for script in scripts or (CREATE, FILL):
        pair.source.sql(script)
    pair.source.analyze("t")
    pair.settle()
    assert not remembered or pair.is_remembered()
    return pair


@pytest.fixture
def new_pair(database, dbsync):
    def make(direction, table="t", **keys):
        pair = Pair(dbsync, *map(database, direction), table=table, **keys)
        pair.comparisons = [f"select * from {table}"]
        return pair

    return make


SUBTLE_EDITS = [
    ("update t set a = upper(a) where id = 10", 1),
    ("update t set b = b || ' ' where id = 20", 1),
    ("update t set b = 'móre text' where id = 30", 1),
    ("update t set a = a || 'more', b = ' text' where id = 40", 1),
    ("update t set n = 2525 - n where id in (50, 5000)", 2),
    ("update t set n = n + 4294967296 where id = 60", 1),
    ("delete from t where id = 70; insert into t values (71, 'some text in row 35', 'more text', 35)", 2),
    ("delete from t where id = 6000", 1),
    ("update t set id = -1 where id = 2", 2),
]


@each_direction
@each_side
def test_subtle_edits_are_found(direction, side, new_pair):
    pair = warm_up(new_pair(direction))
    for edit, rows in SUBTLE_EDITS:
        getattr(pair, side).sql(edit)
        assert sum(pair.sync().writes) == rows, edit


NEIGHBOURS = {
    "postgres": {"numeric": ["1.5", "1.50001"], "json": ["'[1]'", "'[2]'"], "interval": ["'1 day'", "'24 hours'"]},
    "mysql": {
        "float": ["1.0000001", "1.0000002"], "double": ["0.3", "0.30000000000000004e0"],
        "text": ["null", "''", "'NULL'", "'0'", "'\\N'", "'🦀'", "'🐙'", "'?'"],
        "longtext": ["$repeat('x', 1100000) || 'a'", "$repeat('x', 1100000) || 'b'"],
        "blob": ["x'fe'", "x'ff'", "x'ff00'"], "bit(16)": ["254", "255"], "point": ["point(1, 2)", "point(1, 3)"],
        "varchar(3) charset latin1": ["'é'", "'è'"], "datetime(6)": ["'2025-01-01'", "'2025-01-01 00:00:00.000001'"],
    },
}


@each_engine
def test_neighbouring_values_have_different_fingerprints(direction, new_pair):
    types = NEIGHBOURS[direction[0]]
    columns = [f"alter table t add c{number} {kind}" for number, kind in enumerate(types)]
    first = [f"update t set c{number} = {values[0]} where id = 2" for number, values in enumerate(types.values())]
    pair = warm_up(new_pair(direction), CREATE, FILL, *columns, *first)
    pair.comparisons = []
    for number, values in enumerate(types.values()):
        for value in values[1:]:
            pair.source.sql(f"update t set c{number} = {value} where id = 2")
            assert pair.sync().writes == (0, 1, 0), value


def test_a_null_that_moves_to_the_next_column_is_found(new_pair):
    pair = warm_up(new_pair(MYSQL), CREATE, FILL, "update t set a = null, b = 'x' where id = 2")
    pair.source.sql("update t set a = 'x', b = null where id = 2")
    assert pair.sync().writes == (0, 1, 0)


EDIT = "update t set n = -1 where id = 1000"
REFILL = FILL.replace("'more text', i", "'more text', case when i = 500 then -1 else i end")
UPHEAVALS = {
    "vacuum freeze": (POSTGRES, EDIT, "vacuum freeze t"),
    "vacuum full": (POSTGRES, EDIT, "vacuum full t"),
    "cluster": (POSTGRES, EDIT, "create index by_n on t (n); cluster t using by_n"),
    "a reused slot": (POSTGRES, "delete from t where id = 1000", "vacuum t", "insert into t values (1000, '', '', 0)",
                      "vacuum freeze t"),
    "a locked row": (POSTGRES, EDIT, "select from t for update"),
    "optimize": (MYSQL, EDIT, "optimize table t"),
    "a new type": (POSTGRES, "alter table t alter n type int using case when id = 1000 then -1 else n end"),
    "a shorter type": (MYSQL, "set sql_mode = ''; alter table t modify b varchar(4)", "alter table t modify b text"),
    "columns that trade names": (POSTGRES, "alter table t rename a to c; alter table t rename b to a;"
                                 " alter table t rename c to b"),
    "a column added again with a default": (POSTGRES, "alter table t drop n; alter table t add n bigint default 5"),
    **{f"{name} on {direction[0]}": (direction, *scripts) for direction in (POSTGRES, MYSQL) for name, scripts in {
        "truncate": ["truncate t", REFILL],
        "drop and create": ["drop table t", CREATE, REFILL],
        "another table takes the name": ["alter table t rename to old", CREATE, REFILL],
    }.items()},
}


@each_side
@pytest.mark.parametrize("name", UPHEAVALS)
def test_a_change_survives_an_upheaval(name, side, new_pair):
    direction, *scripts = UPHEAVALS[name]
    pair = warm_up(new_pair(direction))
    pair.comparisons = ["select id, a, b, n from t"]
    for script in scripts:
        getattr(pair, side).sql(script)
    assert pair.settle().writes[1] > 0


@each_direction
def test_a_column_added_with_a_default_is_filled(direction, new_pair):
    pair = warm_up(new_pair(direction))
    pair.source.sql("alter table t add extra int default 7")
    assert pair.settle().writes == (0, 3000, 0)


@pytest.mark.parametrize("kind, value", [("mood", "'sad'"), ("mood[]", "'{sad}'"), ("feeling", "row('sad')")])
def test_a_renamed_enum_label_is_found(kind, value, new_pair):
    pair = new_pair(POSTGRES)
    pair.comparisons = ["select id, m::text from t"]
    pair.dest.sql(f"{CREATE}; alter table t add m text")
    warm_up(pair, CREATE, FILL, "create type mood as enum ('sad'); create type feeling as (m mood)",
            f"alter table t add m {kind}; update t set m = {value} where id = 2", remembered=False)
    pair.source.sql("alter type mood rename value 'sad' to 'blue'")
    assert pair.sync().writes == (0, 1, 0)


@each_engine
@each_side
@pytest.mark.parametrize("statements", [
    [EDIT], ["delete from t where id = 1000"], ["insert into t values (1001, '', '', 0)"],
    ["savepoint s", EDIT, "release savepoint s"],
    [f"savepoint s{number}; update t set n = n where id = 2" for number in range(70)] + ["savepoint last", EDIT],
], ids=["update", "delete", "insert", "subtransaction", "many subtransactions"])
def test_a_transaction_that_spans_a_run_is_found(direction, side, statements, new_pair):
    pair = warm_up(new_pair(direction))
    late = getattr(pair, side)
    with contextlib.closing(late.connect()) as connection:
        for statement in ["begin", *statements]:
            late.server.execute(connection, statement)
        pair.source.sql("update t set n = 0 where id = 4000" if side == "source" else "select 1")
        pair.sync()
        pair.assert_idle()
        late.server.execute(connection, "commit")
    assert sum(pair.sync().writes) == 1


def run_with_edit(pair, relay, moment, edit):
    """Edits just before the `moment`th request passes the relay. False if the run made fewer."""
    editor, requests = threading.Thread(target=edit), itertools.count()

    def on_request(*_):
        if next(requests) == moment:
            editor.start()
            editor.join(0.1)  # It may have to wait for the run's locks.

    relay.on_request = on_request
    pair.run().expect(0)
    relay.on_request = lambda *_: None
    if editor.ident:
        editor.join()
    return bool(editor.ident)


@each_engine
@each_side
@pytest.mark.parametrize("edit", ["update t set n = -{0} where id = 1000", "update t set n = -{0} where id = 3000",
                                  "delete from t where id = 4000 + 2 * {0}"], ids=["same row", "other row", "delete"])
def test_an_edit_at_any_moment_of_a_run_is_found_by_the_next(direction, side, edit, new_pair, pytestconfig):
    pair = new_pair(direction)
    relay = pair.relay(side)
    warm_up(pair)
    for moment in itertools.count(2, 1 if pytestconfig.getoption("thorough") else 5):
        pair.source.sql(f"update t set n = {moment} where id = 1000")
        if not run_with_edit(pair, relay, moment, lambda: getattr(pair, side).sql(edit.format(moment))):
            break
        print(f"edited before request {moment}")
        pair.sync()
    assert moment > 2


@each_engine
def test_a_changed_contract_is_followed(direction, new_pair):
    pair = new_pair(direction, where="id > 2", mode="append")
    pair.comparisons = []
    warm_up(pair, remembered=False)
    pair.source.sql("update t set n = 0 where id = 4; delete from t where id = 6")
    for keys, writes in [({}, (0, 0, 0)), ({"where": None}, (1, 0, 0)), ({"mode": "upsert"}, (0, 1, 0)),
                         ({"mode": "mirror"}, (0, 0, 1)), ({"transform": {"b": "upper(b)"}}, (0, 2999, 0)),
                         ({"transform": None}, (0, 2999, 0)), ({"mask": {"b": "hash"}}, (0, 2999, 0))]:
        pair.keys.update(keys)
        assert pair.settle().writes == writes, keys
    pair.environment["DBSYNC_MASK_KEY"] += ", changed"
    assert pair.sync().writes == (0, 2999, 0)


@each_engine
def test_diff_does_not_hide_a_change_from_the_next_run(direction, new_pair):
    pair = warm_up(new_pair(direction))
    pair.source.sql(EDIT)
    assert pair.diff() == pair.diff() == pair.sync().writes == (0, 1, 0)


@each_engine
@pytest.mark.parametrize("keys", [{"table": "v", "idColumns": ["id"]}, {"transform": {"n": "(select k from knob)"}},
                                  {"transform": {"n": "knob_value()"}},
                                  {"from": "select * from v", "idColumns": ["id"]}],
                         ids=["view", "subquery", "function", "query"])
def test_rows_that_change_with_another_table_are_found(direction, keys, new_pair):
    pair = new_pair(direction, **keys)
    pair.comparisons = []
    function = {"postgres": "create function knob_value() returns int stable return (select k from knob)",
                "mysql": "create function knob_value() returns int reads sql data return (select k from knob);"
                f" grant execute on {pair.source.name}.* to reader"}
    warm_up(pair, CREATE, FILL, "create table knob (k int); insert into knob values (1)", function,
            "create view v as select id, a, k from t, knob", remembered=False)
    pair.source.sql("update knob set k = 2")
    assert pair.sync().writes == (0, 3000, 0)


@pytest.mark.parametrize("direction, clock", [(POSTGRES, "now()"), (POSTGRES, "'now'"), (POSTGRES, "localtimestamp"),
                                              (MYSQL, "now(6)")])
def test_a_filter_on_the_clock_lets_rows_in(direction, clock, new_pair):
    pair = new_pair(direction, where=f"due is null or due < {clock}")
    pair.comparisons = []
    warm_up(pair, CREATE, FILL, "alter table t add due $timestamp", remembered=False)
    pair.source.sql({"postgres": "insert into t (id, due) values (1, now() + interval '1.5 s')",
                     "mysql": "insert into t (id, due) values (1, now(6) + interval 1.5 second)"})
    pair.sync()
    wait_until(lambda: pair.source.rows("select id from t where due < current_timestamp(6)"), "the row to be due")
    pair.sync()
    assert pair.dest.rows("select id from t where id = 1") == [(1,)]


PARTITIONED = (f"{CREATE} partition by range (id); create table low partition of t for values from (0) to (3000);"
               " create table high partition of t for values from (3000) to (7000)")
FAMILIES = {
    "a partition is exchanged for an older table": (
        f"{PARTITIONED}; {FILL}; create table spare (like t); insert into spare select id, a, b, 0 from low",
        "alter table t detach partition low; alter table t attach partition spare for values from (0) to (3000)"),
    "a partition is truncated": (f"{PARTITIONED}; {FILL}", "truncate high"),
    "a partition is edited": (f"{PARTITIONED}; {FILL}", "update low set n = 0 where id = 2"),
    "a child is edited": (f"{CREATE}; {FILL}; create table kid () inherits (t); insert into kid values (1)",
                          "update kid set n = 1"),
    "one child replaces another": (
        f"{CREATE}; {FILL}; create table kid () inherits (t); create table other (like t);"
        " insert into kid values (1, 'kid'); insert into other values (1, 'other')",
        "alter table kid no inherit t; alter table other inherit t"),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_changes_to_partitions_and_children_are_found(name, new_pair):
    setup, change = FAMILIES[name]
    pair = warm_up(new_pair(POSTGRES), setup, remembered=False)
    pair.source.sql(change)
    assert any(pair.sync().writes)


def test_row_security_that_appears_later_fails_the_run(new_pair):
    pair = warm_up(new_pair(POSTGRES))
    pair.source.sql(f"alter table t enable row level security; create policy few on t using (id < 9); {EDIT}")
    pair.fails("security")


def restore_dump(database, dump):
    database.sql("drop table t")
    subprocess.run([Postgres.program("psql"), "-Xq", "-vON_ERROR_STOP=1", database.url()], input=dump, check=True)


@each_side
def test_a_side_restored_from_a_dump_is_compared_anew(side, new_pair):
    pair = warm_up(new_pair(POSTGRES))
    dump = subprocess.check_output([Postgres.program("pg_dump"), getattr(pair, side).url()])
    pair.source.sql(EDIT)
    pair.sync()
    restore_dump(getattr(pair, side), dump)
    assert pair.sync().writes == (0, 1, 0)


@pytest.fixture(scope="module", params=[Postgres, Mysql])
def own_server(request):
    with request.param() as server:
        yield server


def pair_with(own, side, dbsync, database):
    sides = {"source": database(own.engine), "dest": database(own.engine), side: own}
    return Pair(dbsync, sides["source"], sides["dest"], table="t")


@each_side
def test_a_side_restored_from_its_files_is_compared_anew(side, own_server, database, dbsync):
    """The restored server gives out the same transaction ids again, for other changes."""
    own = ServerDatabase(own_server)
    pair, backup = warm_up(pair_with(own, side, dbsync, database)), own_server.folder / "backup"
    own_server.stop()
    own_server.run_tool("cp", "-a", own_server.data, backup)
    own_server.start()
    for number in range(5):
        pair.source.sql(f"update t set n = {-number} where id = 1000")
        pair.sync()
    own_server.stop(crash=True)
    shutil.rmtree(own_server.data)
    backup.rename(own_server.data)
    own_server.start()
    own.sql("update t set n = 0 where id = 2000")
    for _ in range(60):
        own.sql("create temporary table consumes_an_id (a int)")
    assert pair.sync().writes == (0, 2, 0)


@each_side
def test_another_server_at_the_same_address_is_compared_anew(side, own_server, database, dbsync):
    pair = Pair(dbsync, database(own_server.engine), database(own_server.engine), table="t")
    relay = pair.relay(side)
    twin = ServerDatabase(own_server, name=getattr(pair, side).name)
    twin.sql(f"{CREATE}; {REFILL}")
    warm_up(pair)
    relay.target = own_server.port
    setattr(pair, side, twin)
    assert pair.sync().writes == (0, 1, 0)


def test_a_standby_serves_as_the_source(database, dbsync):
    primary = database("postgres")
    primary.sql(f"{CREATE}; {FILL}; analyze t")
    with contextlib.ExitStack() as stack:
        standby = Postgres()
        stack.push(standby)
        standby.run_tool(Postgres.program("pg_basebackup"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync",
                         f"--dbname={primary.url()}", f"--pgdata={standby.data}")
        standby.start()
        pair = Pair(dbsync, ServerDatabase(standby, name=primary.name), database("postgres"), chunk={"size": 500})
        pair.settle()
        with contextlib.closing(primary.connect()) as late:
            primary.server.execute(late, f"begin; savepoint s; {EDIT}")
            primary.sql("delete from t where id = 2")
            wait_until(lambda: not pair.source.rows("select 1 from t where id = 2"), "the delete on the standby")
            assert pair.sync().writes == (0, 0, 1)
            primary.server.execute(late, "commit")
        wait_until(lambda: pair.source.rows("select 1 from t where n = -1"), "the update on the standby")
        assert pair.sync().writes == (0, 1, 0)


@each_engine
def test_a_kill_between_the_commit_and_the_stores_write_loses_nothing(direction, new_pair):
    pair, has_written = new_pair(direction), threading.Event()
    relay = pair.relay("dest")
    warm_up(pair)

    def kill_at_commit(link, piece):
        if re.search(rb"(?i)update ", piece):
            has_written.set()
        if has_written.is_set() and re.search(COMMIT, piece):
            relay.stall()  # The answer must not arrive.
            link.server.sendall(piece)
            time.sleep(0.2)
            running.kill()
            relay.resume()

    pair.source.sql(EDIT)
    relay.on_request = kill_at_commit
    running = pair.start()
    assert running.wait().status < 0
    relay.on_request = lambda *_: None
    pair.assert_synced()
    pair.source.sql("update t set n = 500 where id = 1000")  # The source is again as the store remembers it.
    assert pair.sync().writes == (0, 1, 0)


def make_read_only(dbsync, _):
    dbsync.store.chmod(0o400)
    if os.geteuid() == 0:
        dbsync.launcher = ["setpriv", "--bounding-set=-dac_override"]


def scramble(dbsync, old):
    """Bits flip all over the file, but for the first page."""
    content = bytearray(dbsync.store.read_bytes())
    content[4096::97] = bytes(byte ^ 1 for byte in content[4096::97])
    dbsync.store.write_bytes(content)


STORE_MISHAPS = {
    "missing": lambda dbsync, old: dbsync.store.unlink(),
    "old": lambda dbsync, old: dbsync.store.write_bytes(old),
    "not a database": lambda dbsync, old: dbsync.store.write_bytes(b"garbage" * 2000),
    "cut short": lambda dbsync, old: dbsync.store.write_bytes(old[:5000]),
    "scrambled": scramble,
    "read-only": make_read_only,
}


@each_engine
@pytest.mark.parametrize("mishap", STORE_MISHAPS)
def test_a_damaged_store_costs_only_time(direction, mishap, new_pair, dbsync):
    pair = warm_up(new_pair(direction))
    old = dbsync.store.read_bytes()
    pair.source.sql(EDIT)
    pair.sync()
    STORE_MISHAPS[mishap](dbsync, old)
    for value in (500, -1):
        pair.source.sql(f"update t set n = {value} where id = 1000")
        assert pair.sync().writes == (0, 1, 0)


@each_direction
def test_a_resync_moves_few_bytes_and_full_reads_them_all(direction, new_pair):
    pair = new_pair(direction)
    relays = [pair.relay("source"), pair.relay("dest")]

    def traffic(*flags):
        before = sum(relay.traffic for relay in relays)
        pair.run(*flags).expect(0)
        return sum(relay.traffic for relay in relays) - before

    pair.source.sql(f"{CREATE}; {FILL.replace('3000', '60000')}")
    pair.source.analyze("t")
    load = traffic()
    assert traffic() < load / 20
    pair.source.sql("update t set n = 0 where n % 3000 = 0")
    assert traffic() < load / 5
    assert traffic("--full") > load / 2


@each_direction
def test_both_servers_put_a_uuid_into_the_same_bucket(direction, new_pair):
    """If they did not, the run would read all rows."""
    pair = new_pair(direction)
    relay = pair.relay("source")
    rng = random.Random(1)
    rows = ", ".join(f"('{uuid.UUID(int=rng.getrandbits(128), version=4)}', {n}, '{'x' * 90}')" for n in range(4000))
    key = "uuid" if Mysql.is_mariadb() else "char(36)"
    warm_up(pair, f"create table t (id {key} primary key, n int, a text)", f"insert into t values {rows}")
    pair.source.sql("update t set n = -1 where n = 7")
    before = relay.traffic
    assert pair.sync().writes == (0, 1, 0)
    assert relay.traffic - before < before / 5


@each_direction
def test_shards_remember_their_own_rows(direction, new_pair):
    pair = new_pair(direction)
    pair.source.sql(f"{CREATE}; {FILL}")
    pair.source.analyze("t")
    relay = pair.relay("source")

    def run_shards():
        before = relay.traffic
        writes = [pair.run("--shard", f"{index}/3").expect(0).writes for index in range(3)]
        pair.assert_synced()
        return tuple(map(sum, zip(*writes))), relay.traffic - before

    _, whole = run_shards()
    pair.source.sql("update t set n = 0 where id = 40; delete from t where id = 4000")
    pair.dest.sql("update t set a = '' where id = 900")
    writes, traffic = run_shards()
    assert writes == (0, 2, 1) and traffic < whole / 2
