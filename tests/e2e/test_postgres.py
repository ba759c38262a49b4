"""What is special about PostgreSQL: its catalog beside a snapshot, its locks, its grants and its replicas."""

import contextlib
import re
import select
import socket
import socketserver
import threading
import uuid

import pytest
from test_concurrency import hold_at

from harness.databases import ServerDatabase
from harness.pair import Pair
from harness.relay import COMMIT
from harness.servers import Postgres
from harness.waiting import wait_until

WAITING = "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"
READ = rb"copy \(select"


@pytest.fixture
def pair(database, dbsync):
    return Pair(dbsync, database("postgres"), database("postgres"))


@contextlib.contextmanager
def transaction(side, sql):
    """Runs `sql` in a transaction that commits when the block ends. Gives a function that runs more."""
    with contextlib.closing(side.connect()) as connection:
        side.server.execute(connection, f"begin; {sql}")
        yield lambda more: side.server.execute(connection, more)
        side.server.execute(connection, "commit")


def log_in(pair, side):
    """Makes the run use a new role with no grants on that side, and returns its name."""
    role, database = f"role_{uuid.uuid4().hex[:8]}", getattr(pair, side)
    database.sql(f"set password_encryption = 'scram-sha-256'; create role {role} login password 'x'")
    setattr(pair, f"{side}_url", f"postgres://{role}:x@127.0.0.1:{database.server.port}/{database.name}")
    return role


@pytest.mark.parametrize("keys, change", [
    ({"from": "select id from base"}, "truncate base; insert into base values (1), (2), (3)"),
    ({"where": "id in (select id from base)", "destWhere": ""}, "truncate base; insert into base values (1), (2), (3)"),
    ({"from": "select id from hidden()"}, "truncate base; insert into base values (1), (2), (3)"),
    ({"from": "select id from base"}, "alter table base add r float default random(); insert into base values (3)"),
    ({"from": "select id from stored"}, "insert into base values (3); refresh materialized view stored"),
], ids=["query", "subquery", "function", "rewrite", "refresh"])
def test_a_table_that_is_being_refilled_is_not_read_as_empty(keys, change, pair):
    pair.source.sql("""create table base (id int); insert into base values (1), (2);
        create table t (id int primary key); insert into t values (1), (2), (3);
        create materialized view stored as table base;
        create function hidden() returns setof base language plpgsql stable as 'begin return query table base; end'""")
    pair.keys.update(keys, table="t", idColumns=["id"], allowEmptySource=True)
    pair.run().expect(0)
    with transaction(pair.source, change):
        running = pair.start()
        wait_until(lambda: pair.source.rows(WAITING), "the run to wait")
    assert running.wait().expect(0).writes == (1, 0, 0)


SWAP = "alter schema public rename to old; alter schema next rename to public; alter schema old rename to next;"


@pytest.mark.parametrize("change, rows", [
    ("insert into next.t values (5), (6);" + SWAP, [5, 6]),
    ("delete from spare; insert into spare values (12); alter table t attach partition spare default", [1, 12]),
    ("delete from spare; insert into spare values (12); alter table spare inherit kin", [1, 12]),
], ids=["schema swap", "attach", "inherit"])
def test_a_change_of_the_catalog_after_the_snapshot_gives_no_mixed_state(change, rows, pair):
    pair.source.sql("""create table t (id int) partition by range (id);
        create table t1 partition of t for values from (0) to (10); insert into t values (1);
        create table kin (id int); insert into kin values (1);
        create table spare (id int); insert into spare values (11);
        create schema next; create table next.t (id int)""")
    pair.dest.sql("create table t (id int); insert into t values (1)")
    pair.keys.update(table="kin" if "kin" in change else "t", destTable="t", allowEmptySource=True)
    reached, release = hold_at(pair.relay("source"), READ)
    running = pair.start()
    assert reached.wait(30)
    pair.source.sql(change)
    release.set()
    running.wait().expect(0)
    assert pair.dest.rows("select id from t order by 1") == [(row,) for row in rows]


def test_schemas_that_are_swapped_and_swapped_back_give_no_other_tables_rows(pair):
    pair.both("create table t (id int); insert into t values (1)")
    pair.source.sql("create schema next; create table next.t (id int); insert into next.t values (2)")
    pair.keys.update(table="t")
    moments = [READ, rb"pg_identify_object"]

    def swap(_, piece):
        if moments and re.search(moments[0], piece):
            moments.pop(0)
            pair.source.sql(SWAP)

    pair.relay("source").on_request = swap
    assert pair.run().expect(0).writes == (0, 0, 0) and not moments


def test_grants_and_indexes_that_come_during_a_run_do_not_restart_it(pair):
    pair.both("create table t (id int primary key, v int)")
    reached, release = hold_at(pair.relay("source"), READ)
    running = pair.start()
    assert reached.wait(30)
    pair.source.sql("grant select on t to public; grant usage on schema public to reader;"
                    " create index on t (v); analyze t")
    release.set()
    assert "tried again" not in running.wait().expect(0).stdout


@pytest.mark.parametrize("side", ["source", "dest"])
@pytest.mark.parametrize("path", ["absent", "absent,public"])
def test_a_missing_schema_in_the_path_is_not_passed_over(side, path, pair):
    pair.both("create table t (id int primary key)")
    pair.source.sql("insert into t values (1)")
    setattr(pair, f"{side}_url", getattr(pair, f"{side}_url") + f"?options=-csearch_path%3D{path}")
    pair.fails("search_path", "absent")


def test_a_transaction_that_writes_long_after_it_began_does_not_slip_behind_the_cursor(pair):
    pair.source.sql("create table t (id int primary key, at timestamptz default now())")
    pair.keys.update(table="t", cursor="at")
    with transaction(pair.source, "select now()") as late:
        pair.source.sql("insert into t values (1, now() - interval '1 minute')")
        pair.settle()
        late("insert into t values (2, now() - interval '1 hour')")
    assert pair.sync().writes == (1, 0, 0)
    pair.sync()
    pair.source.sql("insert into t values (3, now() - interval '2 hours')")
    assert pair.run().expect(0).writes == (0, 0, 0), "the cursor never moved"


def test_padded_text_in_a_database_without_an_encoding_is_not_rewritten(pair, database, dbsync):
    plain = ServerDatabase(pair.source.server, options="encoding sql_ascii lc_collate 'C' lc_ctype 'C'"
                           " template template0")
    database.callback(plain.drop)
    pair.source.sql("create table t (id int primary key, v char(6)); insert into t values (1, 'Öl'), (2, 'a')")
    for source, dest in (pair.source, plain), (plain, pair.dest):
        step = Pair(dbsync, source, dest)
        step.comparisons = ["select id, v::text from t"]
        step.settle()


def test_a_source_that_grants_single_columns_is_synced(pair):
    role = log_in(pair, "source")
    pair.source.sql(f"""create table t (id int primary key, v text, pin int); grant select (id, v) on t to {role};
        insert into t select i, repeat('x', 500), 1 from $series(10000)""")
    pair.comparisons = ["select id, v from t"]
    pair.fails("pin", f"GRANT SELECT (pin) ON public.t TO {role}")
    pair.keys.update(excludeColumns=["pin"], chunk={"threads": 4})
    pair.sync()
    pair.source.sql("update t set v = 'y' where id = 7")
    assert pair.sync().writes == (0, 1, 0)


def test_the_grants_that_check_prints_are_enough(pair):
    roles = {side: log_in(pair, side) for side in ("source", "dest")}
    pair.both("""create schema shop; create table shop.item (id serial primary key, v int);
        create table shop.wide (id int generated by default as identity primary key);
        insert into shop.item values (1, 1), (2, 2)""")
    pair.source.sql("""create type mood as enum ('ok'); create schema more; alter table shop.wide add m mood;
        create table more.part (id int primary key, item int references shop.item);
        insert into shop.wide values (4, 'ok');
        insert into shop.item values (3, 3); delete from shop.item where id = 1; update shop.item set v = 5""")
    pair.dest.sql(f"alter table shop.item add own serial; revoke temporary on database {pair.dest.name} from public")
    pair.fails("GRANT", roles["source"])
    for side, role in roles.items():
        result = pair.start(command="check").wait().expect(1)
        grants = re.findall(f"(?:GRANT|ALTER) [^\\\\\n]*? TO {role}", result.stdout + result.stderr)
        assert grants, result
        getattr(pair, side).sql(";".join(grants))
    pair.start(command="check").wait().expect(0)
    assert "left out" not in pair.sync().stdout


@contextlib.contextmanager
def rewriting(side, pattern, replacement):
    """Gives the URL of a relay that replaces bytes on their way, in both directions."""
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", side.server.port)) as server, contextlib.suppress(OSError):
                other = {server: self.request, self.request: server}
                while piece := (end := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    other[end].sendall(re.sub(pattern, replacement, piece))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield side.url(port=relay.server_address[1])
        finally:
            relay.shutdown()


def test_a_server_that_cannot_watch_its_clients_is_served(pair):
    """One on Windows takes no interval but 0."""
    pair.source.sql("create table t (id int primary key); insert into t values (1)")
    with rewriting(pair.dest, rb"(client_connection_check_interval\W+)250", rb"\g<1>-25") as pair.dest_url:
        pair.sync()


def test_a_server_that_is_too_old_is_refused_by_name(pair):
    with rewriting(pair.dest, rb"(server_version\0)\d\d", rb"\g<1>11") as pair.dest_url:
        pair.fails("PostgreSQL 11", "12 or later")


def test_side_effects_are_found_without_statistics(pair):
    pair.both("create table a (id int primary key); create table b (id int primary key); insert into b values (1)")
    pair.dest.sql(f"""alter database {pair.dest.name} set track_counts = off;
        create rule wipe as on update to a do also delete from b;
        alter table a add v int; insert into a values (1, 1)""")
    pair.source.sql("alter table a add v int; insert into a values (1, 2)")
    pair.fails("b")


def test_too_many_tables_for_the_lock_table_are_refused_with_a_setting_that_is_enough(dbsync):
    def script(statement):
        return f"do $$ begin for i in 1..400 loop execute format('{statement}', i); commit; end loop; end $$"

    small = ["--max_connections=20", "--max_wal_senders=0", "--max_worker_processes=0"]
    with Postgres(*small, "--max_locks_per_transaction=16") as server:
        pair = Pair(dbsync, ServerDatabase(server), ServerDatabase(server))
        pair.source.sql(script("create table t%1$s (id serial primary key, v text);"
                               " insert into t%1$s values (1), (2)"))
        (value,) = re.findall(r"max_locks_per_transaction from 16 to (\d+)", pair.fails())
        server.options = (*small, f"--max_locks_per_transaction={value}")
        server.restart()
        assert pair.run().expect(0).writes == (800, 0, 0)
        pair.source.sql(script("update t%1$s set v = id; delete from t%1$s where id = 1"))
        assert pair.run().expect(0).writes == (0, 400, 400)


def test_each_changed_table_takes_few_locks(pair):
    for number in range(40):
        pair.both(f"create table t{number} (id int primary key, v text); insert into t{number} values (1), (2)")
        pair.source.sql(f"update t{number} set v = 'new'; delete from t{number} where id = 1")
    reached, release = hold_at(pair.relay("dest"), COMMIT)
    running = pair.start()
    assert reached.wait(30)
    locks = pair.dest.value("select count(*) from pg_locks join pg_stat_activity using (pid)"
                            " where datname = current_database()")
    release.set()
    assert running.wait().expect(0).writes == (0, 40, 40)
    assert locks < 40 * 8


@pytest.mark.parametrize("published", ["all tables", "tables in schema public"])
def test_a_subscriber_goes_on_during_a_first_load_and_gets_its_rows(published, database, dbsync):
    with Postgres("--wal_level=logical", "--wal_retrieve_retry_interval=100") as server:
        pair, subscriber = Pair(dbsync, database("sqlite"), ServerDatabase(server)), ServerDatabase(server)
        table = "create table t (id int primary key)"
        pair.source.sql(f"{table}; insert into t values (1), (2)")
        for side in pair.dest, subscriber:
            side.sql("create table beat (id int primary key)")
        pair.dest.sql(f"create publication everything for {published}")
        pair.dest.sql("select pg_create_logical_replication_slot('copy', 'pgoutput')")
        subscriber.sql(f"create subscription copy connection '{pair.dest.url()}' publication everything"
                       " with (create_slot = false)")
        started = "select 1 from pg_subscription_rel where srsubstate in ('s', 'r')"
        wait_until(lambda: subscriber.rows(started), "the subscriber to start")
        pair.sync()
        pair.dest.sql("insert into beat values (1)")
        wait_until(lambda: subscriber.rows("table beat"), "the subscriber to go on")
        subscriber.sql(table)
        subscriber.sql("alter subscription copy refresh publication")
        wait_until(lambda: len(subscriber.rows("table t")) == 2, "the subscriber to have the rows")


@contextlib.contextmanager
def replicated(script):
    """Gives a database that `script` has filled, on a primary and on its standby."""
    with Postgres() as primary:
        made = ServerDatabase(primary)
        made.sql(script)
        standby = Postgres()
        standby.run_tool(Postgres.program("pg_basebackup"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync",
                         f"--pgdata={standby.data}", f"--dbname={made.url()}")
        with standby:
            yield made, ServerDatabase(standby, name=made.name)


def test_a_standby_is_synced_but_for_its_unlogged_tables(database, dbsync):
    with replicated("create table t (id int primary key); insert into t values (1);"
                    "create unlogged table cache (id int)") as (_, standby):
        pair = Pair(dbsync, standby, database("sqlite"))
        pair.comparisons = ["select id from t"]
        assert "cache" in pair.settle().stdout
        assert list(pair.dest.tables()) == ["t"]


def test_a_standby_is_read_by_a_cursor_only_with_a_chosen_overlap(database, dbsync):
    with replicated("create table t (id int primary key, at timestamptz);"
                    "insert into t select i, now() from $series(5000)") as (primary, standby):
        pair = Pair(dbsync, standby, database("postgres"), table="t", cursor="at")
        pair.settle()
        primary.sql("delete from t where id = 1; insert into t values (0, now() - interval '1 hour')")
        wait_until(lambda: standby.rows("select from t where id = 0"), "the late row on the standby")
        assert pair.is_remembered()
        result = pair.run().expect(0)
        assert result.writes == (1, 0, 0) and "cursorOverlap" in result.job["Notices"][0]
        pair.keys["cursorOverlap"] = "1h"
        assert not pair.is_remembered()
        pair.keys.update(cursor=None, cursorOverlap=None)
        assert pair.sync().writes == (0, 0, 1)
