"""PostgreSQL behind PgBouncer, where each transaction may get another backend, and other clients get ours."""

import contextlib
import random
import time

import pytest
import test_conformance as conformance
import yaml
from test_concurrency import FILL, hold_at

from harness.databases import ServerDatabase
from harness.pair import Pair
from harness.pooler import PooledDatabase, Pooler
from harness.relay import BULK_LOAD, Relay
from harness.servers import READER

CREATE = "create table t (id int primary key, v int, note varchar(40))"
SAMPLE = 20  # Of each folder's cases.
# PgBouncer itself hands on the application_name of a connection's start.
STATE = """select (select string_agg(name || '=' || setting, ' ') from pg_settings where name <> 'application_name'),
    current_user, (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()),
    (select count(*) from pg_class where relnamespace = pg_my_temp_schema()),
    (select count(*) from pg_prepared_statements)"""


@pytest.fixture(scope="module")
def pooler(servers):
    with Pooler(servers["postgres"]) as running:
        yield running


@pytest.fixture
def pooled(database, servers):
    """`pooled(size=2)` makes a database behind a pooler of its own, and `pooled(pooler)` behind that one."""
    def make(pooler=None, **settings):
        made = PooledDatabase(pooler or database.enter_context(Pooler(servers["postgres"], **settings)))
        database.callback(made.drop)
        return made

    return make


def pytest_generate_tests(metafunc):
    if "case" not in metafunc.fixturenames:
        return
    parameters = []
    for folder in ("types", "conversions", "scenarios"):
        trials = [pytest.param(folder, case, *pair, id=f"{case.get('name') or case['type']}: {'-to-'.join(pair)}")
                  for path in sorted((conformance.CASES / folder).glob("*.yaml"))
                  for case in yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)
                  for pair in conformance.directions(case) if "postgres" in pair]
        options = metafunc.config.option
        parameters += trials if options.thorough else random.Random(options.sample).sample(trials, SAMPLE)
    metafunc.parametrize("folder, case, source, dest", parameters)


def test_conformance_holds(folder, case, source, dest, pooler, pooled, database, dbsync):
    def make(kind):
        return pooled(pooler) if kind == "postgres" else database(kind)

    pair = Pair(dbsync, make(source), make(dest))
    if folder == "types":
        conformance.test_types(case, source, dest, pair, make, dbsync)
    else:
        getattr(conformance, f"test_{folder}")(case, pair)


def on_each_backend(side, count, sql, user=None):
    """Runs `sql` as so many clients at once, and returns their rows."""
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(contextlib.closing(side.pooler.connect(side.name, user))) for _ in range(count)]
        rows = [side.pooler.execute(client, f"begin; {sql}") for client in clients]
        for client in clients:
            side.pooler.execute(client, "commit")
        return sorted(rows)


@pytest.mark.parametrize("mode", ["transaction", "session"])
def test_the_smallest_pools_do_and_their_other_clients_notice_nothing(mode, pooled, dbsync):
    pair = Pair(dbsync, pooled(mode=mode, size=1), pooled(mode=mode, size=2), chunk={"size": 500, "threads": 3})
    pair.source.sql(f"{CREATE}; {FILL}")

    def state():
        return on_each_backend(pair.source, 1, STATE, READER), on_each_backend(pair.dest, 2, STATE)

    before = state()
    pair.sync()
    pair.source.sql("update t set v = 1 where id < 50; delete from t where id = 100")
    assert pair.sync().writes == (0, 4, 1)
    assert state() == before


def test_row_security_hides_no_row_on_any_backend(pooled, database, dbsync):
    pair = Pair(dbsync, pooled(size=3), database("sqlite"))
    pair.source.sql(f"{CREATE}; {FILL}")
    pair.sync()
    pair.source.sql("alter table t enable row level security; create policy few on t using (id < 100)")
    on_each_backend(pair.source, 3, "set row_security = on", READER)
    pair.fails("row-level security")


@pytest.mark.parametrize("options, settings, schema", [
    ("", {}, "public"), ("?options=-csearch_path%3Dmine", {}, "mine"),
    ("?options=-c%20search_path%3Dmine,public", {"ignore_startup_parameters": "options"}, "mine")])
def test_the_path_is_that_of_the_url_and_not_another_clients(options, settings, schema, pooled, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), pooled(size=2, **settings))
    pair.source.sql(f"{CREATE}; {FILL}")
    pair.dest.sql("create schema mine; create schema theirs")
    pair.dest_url += options
    on_each_backend(pair.dest, 2, "set search_path = theirs")
    pair.run().expect(0)
    assert pair.dest.rows("select schemaname from pg_tables where tablename = 't'") == [(schema,)]
    assert on_each_backend(pair.dest, 2, "show search_path") == [[("theirs",)]] * 2


def test_a_set_in_init_sql_holds_for_the_run_alone(pooled, database, dbsync):
    source, dest = pooled(size=1), database("sqlite")
    source.sql(f"{CREATE}; create schema mine; create table mine.t as select 7 as id")
    dest.sql("create table t (id int primary key)")

    def run(statement):
        side = {"driverName": "postgres", "descriptor": source.url() + "?sslmode=disable", "initSQL": [statement]}
        return dbsync("run", dbsync.contract(side, dest, table="t"))

    run("SET search_path = mine").expect(0)
    assert dest.rows("select id from t") == [(7,)]
    assert "initSQL" in run("select set_config('search_path', 'mine', false)").expect(1).stderr
    assert source.pooler.sql("show search_path", source.name) == [('"$user", public',)]


@pytest.mark.parametrize("rival_is_pooled", [True, False])
def test_two_runs_on_one_table_write_each_row_once(rival_is_pooled, pooler, pooled, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), pooled(pooler))
    pair.both("create table t (id int, v int, note varchar(40))")
    pair.source.sql(FILL)
    relay = dbsync.enter_context(Relay(pooler.port))
    pair.dest_url = pair.dest.url(port=relay.port)
    reached, release = hold_at(relay, BULK_LOAD)
    first = pair.start()
    assert reached.wait(30)
    url = pair.dest.url() if rival_is_pooled else ServerDatabase.url(pair.dest)
    rival = dbsync.contract(pair.source, url, "rival", table="t")
    second = dbsync.start("run", "--json", "--store", "sqlite:other.db", rival)
    time.sleep(0.5)
    release.set()
    assert (first.wait().expect(0).writes, second.wait().expect(0).writes) == ((4000, 0, 0), (0, 0, 0))


@pytest.mark.parametrize("settings, words", [({"mode": "statement"}, "statement mode"), ({"size": 1}, "too small")])
def test_a_pool_that_cannot_serve_a_run_is_named(settings, words, pooled, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), pooled(**settings))
    pair.source.sql(CREATE)
    before = pair.dest.pooler.sql(STATE, pair.dest.name)
    pair.fails(words)
    assert pair.dest.pooler.sql(STATE, pair.dest.name) == before
