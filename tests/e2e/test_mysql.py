"""MySQL and MariaDB with users who see little, and with servers that are set up in their own ways."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.databases import ServerDatabase
from harness.grants import MYSQL_PRIVILEGES, LeastPrivilegePair
from harness.pair import Pair
from harness.servers import Mysql
from harness.waiting import wait_until

on_mariadb, on_mysql = pytest.mark.mariadb, pytest.mark.mariadb(wanted=False)
_numbers = itertools.count(1)


@pytest.fixture
def pair(dbsync, database):
    return Pair(dbsync, database("mysql"), database("mysql"))


@pytest.fixture
def setting(servers):
    """`setting(name=value)` changes global variables for as long as the test lasts."""
    server = servers["mysql"]
    with contextlib.ExitStack() as stack:
        def change(**values):
            for name, value in values.items():
                ((before,),) = server.sql(f"select @@global.{name}")
                stack.callback(server.sql, f"set global {name} = {before}")
                server.sql(f"set global {name} = {value}")
        yield change


def login(database, *grants):
    """The URL of a new user. In the statements, {user} is its name and {db} the database's."""
    user = f"user_{next(_numbers)}"
    database.sql("; ".join([f"create user {user}", *grants]).format(user=user, db=database.name))
    return database.url().replace("root@", f"{user}@").replace("Uid=root", f"Uid={user}")


def writer(database, *grants):
    return login(database, f"grant {MYSQL_PRIVILEGES} on {{db}}.* to {{user}}", *grants)


def test_a_source_that_grants_columns_but_not_the_key(pair):
    pair.source.sql("create table t (id int, a int, v varchar(200), primary key (a, id));"
                    " insert into t select i, i % 100, repeat('x', 190) from $series(30000); analyze table t")
    pair.source_url = login(pair.source, "grant select (a, v) on t to {user}")
    pair.keys["table"], pair.comparisons = "t", ["select a, v from t"]
    assert pair.sync().writes == (30000, 0, 0)


def role_with(privileges):
    preposition = "for" if Mysql.is_mariadb() else "to"
    return ["create role {user}_role", f"grant {privileges} to {{user}}_role", "grant {user}_role to {user}",
            f"set default role {{user}}_role {preposition} {{user}}"]


@pytest.mark.parametrize("grants", [["grant select on `scr%`.* to {user}"], role_with("select on {db}.*")],
                         ids=["a wildcard", "a role"])
def test_a_pattern_serves_a_user_who_sees_everything(pair, grants):
    pair.source.sql("create table t (id int primary key)")
    pair.source_url = login(pair.source, *grants)
    pair.sync()


@pytest.mark.parametrize("grants", [
    pytest.param([], id="one table"),
    pytest.param(["grant select on `scr%`.* to {user}", "grant event on {db}.* to {user}"], id="a closer pattern"),
    pytest.param(["grant select on *.* to {user}", "revoke select on {db}.* from {user}"], id="a partial revoke",
                 marks=on_mysql)])
def test_a_pattern_fails_where_tables_may_be_hidden(pair, grants, setting):
    pair.source.sql("create table t (id int primary key); create table u (id int primary key)")
    revokes = any("revoke" in grant for grant in grants)
    if revokes:
        setting(partial_revokes=1)
    pair.source_url = login(pair.source, *grants, "grant select on t to {user}")
    try:
        pair.fails(f"GRANT SELECT ON `{pair.source.name}`.*")
    finally:
        pair.source.sql("drop user " + pair.source_url.split("//")[1].split("@")[0])


def test_a_denial_names_the_grant_that_mends_it(pair):
    pair.both("create table t (id int primary key)")
    pair.source_url = login(pair.source, "grant insert on t to {user}")
    pair.keys["table"] = "t"
    error = pair.fails(f"GRANT SELECT ON `{pair.source.name}`.`t` TO")
    pair.source.sql(error[error.index("GRANT "):].splitlines()[0])
    pair.sync()


def test_check_prints_the_grants_that_a_run_lacks(pair):
    pair.both("create table t (id int primary key, v int)")
    pair.source.sql("insert into t values (1, 1), (2, 2); create table u (t int, foreign key (t) references t (id))")
    pair.dest.sql("insert into t values (1, 0), (3, 3)")
    pair.dest_url = login(pair.dest, "grant select on {db}.* to {user}")
    result = pair.dbsync("check", pair.contract()).expect(1)
    for line in (result.stdout + result.stderr).splitlines():
        if "GRANT " in line:
            pair.dest.sql(line[line.index("GRANT "):])
    pair.dbsync("check", pair.contract()).expect(0)
    pair.sync()


@contextlib.contextmanager
def child_in(other, pair, value, action="restrict"):
    """A table in another database, whose one row refers to the destination's table t."""
    other.sql(f"create table `chi-ld` (t int, foreign key (t) references {pair.dest.name}.t (id) on delete {action});"
              f" insert into `chi-ld` values ({value})")
    try:
        yield
    finally:
        other.sql("drop table `chi-ld`")


FAMILY = ("create table t (id int primary key, up int {}, foreign key (up) references t (id));"
          " set foreign_key_checks = 0; insert into t values (1, 2), (2, 1), (3, 3)")


@pytest.mark.parametrize("null", ["null", "not null"])
@pytest.mark.parametrize("grant", ["usage on *.*", "process on *.*", "select on *.*"])
def test_a_cycle_leaves_no_orphans_in_another_database(pair, database, grant, null):
    pair.both(FAMILY.format(null))
    pair.dest_url = writer(pair.dest, f"grant {grant} to {{user}}")
    pair.source.sql("set foreign_key_checks = 0; delete from t where id < 3")
    with child_in(database("mysql"), pair, 2):
        pair.fails("foreign key")
    if grant.startswith("usage") and null == "not null":
        pair.fails("GRANT PROCESS")
    else:
        assert pair.sync().writes == (0, 0, 2)


@pytest.mark.parametrize("grant", ["process on *.*", "select on {other}.*",
                                   pytest.param("select (t) on {other}.`chi-ld`", marks=on_mysql)])
def test_a_cascade_into_another_database_is_refused(pair, database, grant):
    other = database("mysql")
    pair.both("create table t (id int primary key); insert into t values (1), (2)")
    pair.source.sql("delete from t where id = 2")
    with child_in(other, pair, 2, "cascade"):
        pair.dest_url = writer(pair.dest, f"grant {grant.format(other=other.name)} to {{user}}")
        pair.fails("chi-ld")


@pytest.mark.parametrize("action", ["cascade", "set null", "restrict"])
def test_a_cascade_into_a_hidden_table_is_refused(pair, database, action):
    """MySQL before 9.6 leaves no trace of a cascade, so there a restricting key is refused too."""
    pair.source.sql("create table t (id int primary key); insert into t values (1)")
    pair.dest.sql("create table t (id int primary key); insert into t values (1), (2)")
    pair.dest_url = writer(pair.dest)
    with child_in(database("mysql"), pair, 1 if action == "restrict" else 2, action):
        if action != "restrict":
            pair.fails("cannot see", "GRANT PROCESS")
            pair.keys["cascades"] = "allow"
        pair.sync()


def test_a_hidden_cascade_beside_known_ones_is_refused(pair, database):
    pair.both("create table t (id int primary key); insert into t values (1), (2), (3);"
              " create table u (id int primary key, t int, foreign key (t) references t (id) on delete cascade);"
              " create table v (id int primary key, u int, foreign key (u) references u (id) on delete cascade);"
              " insert into u values (1, 1), (3, 3); insert into v values (1, 1), (3, 3)")
    pair.dest_url = writer(pair.dest)
    pair.source.sql("delete from t where id = 3")
    assert pair.sync().writes == (0, 0, 3)
    pair.source.sql("delete from t where id = 2")
    with child_in(database("mysql"), pair, 2, "cascade"):
        pair.fails("cannot see", "GRANT PROCESS")


@pytest.mark.mariadb(wanted=True)
def test_a_hidden_cascade_is_refused_through_odbc(database, dbsync):
    pair = Pair(dbsync, database("mysql"), database("odbc-mysql"))
    pair.both("create table t (id int primary key); insert into t values (1), (2)")
    pair.source.sql("delete from t where id = 2")
    pair.dest.sql(f"create user blind; grant {MYSQL_PRIVILEGES} on {pair.dest.name}.* to blind")
    pair.dest_url = pair.dest.url().replace("Uid=root", "Uid=blind")
    with child_in(database("mysql"), pair, 2, "cascade"):
        pair.fails("cannot see", "GRANT PROCESS")


@pytest.mark.parametrize("change", ["delete from t where id = 2", "update t set code = 5 where id = 2"])
def test_a_hidden_cascade_beside_a_trigger_is_refused(pair, change):
    pair.both("create table t (id int primary key, code int unique, v int); insert into t values (1, 1, 1), (2, 2, 2)")
    pair.dest.sql("create table child (c int, foreign key (c) references t (code) on delete cascade on update cascade);"
                  " insert into child values (2); create table log (id int);"
                  " create trigger g after delete on t for each row insert into log values (old.id)")
    pair.dest_url = login(pair.dest, "grant select, insert, update, delete on t to {user}",
                          "grant create temporary tables on {db}.* to {user}")
    pair.source.sql("update t set v = 0")
    pair.sync()
    pair.source.sql(change)
    pair.fails("cascade")


@pytest.mark.parametrize("odbc", [False, pytest.param(True, marks=on_mariadb)])
def test_a_table_that_is_swapped_before_the_write_is_synced_as_it_is_now(database, dbsync, odbc):
    pair = Pair(dbsync, database("postgres"), database("odbc-mysql" if odbc else "mysql"),
                tables=["t", {"table": "late", "from": "select 1 as id from pause()"}])
    pair.both("create table t (id int primary key, v int); insert into t values (1, 1), (2, 1)")
    pair.dest.sql("create table next like t; insert into next values (1, 1), (2, 7)")
    pair.source.sql("update t set v = 2 where id = 1; create function pause() returns void language sql as"
                    " 'select pg_advisory_xact_lock_shared(1)'")
    with contextlib.closing(pair.source.connect()) as holder:
        holder.cursor().execute("select pg_advisory_lock(1)")
        running = pair.start()
        wait_until(lambda: pair.source.rows("select from pg_locks where not granted"), "the load of the new table")
        pair.dest.sql("rename table t to old, next to t")
    running.wait().expect(0)
    assert pair.dest.rows("select * from t order by id") == [(1, 2), (2, 1)]


@pytest.mark.parametrize("grants, overlap, odbc", [
    ("select, process", 0, False), ("select", None, False), pytest.param("select, process", 0, True, marks=on_mariadb)])
def test_a_cursor_misses_no_statement_that_has_not_written_yet(database, dbsync, grants, overlap, odbc):
    pair = Pair(dbsync, database("odbc-mysql" if odbc else "mysql"), database("mysql"))
    pair.source.sql("create table t (id int primary key, at datetime(6)); insert into t values (1, '2020-01-01')")
    pair.source_url = login(pair.source, f"grant {grants} on *.* to {{user}}")
    pair.keys.update(table="t", cursor="at", cursorOverlap=overlap)
    waiting = "select count(*) from information_schema.processlist where state = 'User lock'"
    with contextlib.closing(pair.source.connect()) as holder, ThreadPoolExecutor() as pool:
        holder.cursor().execute("do get_lock('late', 0)")
        late = pool.submit(pair.source.sql, "insert into t values (1 + get_lock('late', 60), now(6) - interval 1 day)")
        wait_until(lambda: pair.source.value(waiting), "the insert to wait")
        pair.source.sql("insert into t values (3, now(6) - interval 20 hour)")
        pair.sync()
        pair.sync()
        holder.cursor().execute("do release_lock('late')")
        late.result()
    assert pair.sync().writes == (1, 0, 0)


@pytest.mark.parametrize("body, reads_all", [
    ("insert into log values (new.id, now())", False),
    ("call note(new.id)", True),
    ("set @x = noted(new.id)", True),
    ("insert into log_view values (new.id, now())", True)])
def test_a_trigger_costs_a_full_comparison_only_if_it_may_write_anywhere(pair, body, reads_all):
    pair.both("create table t (id int primary key); create table big (id int primary key, v char(64));"
              " insert into big select i, sha2(i, 256) from $series(8000); analyze table big")
    pair.dest.sql("create table log (id int, at datetime); create view log_view as select * from log;"
                  " create procedure note(x int) insert into log values (x, now())")
    pair.dest.sql("create function noted(x int) returns int begin call note(x); return x; end")
    pair.dest.sql(f"create trigger g after insert on t for each row {body}")
    pair.settle()
    pair.source.sql("insert into t values (1)")
    relay = pair.relay("dest")
    pair.run().expect(0)
    pair.source.sql("insert into t values (2)")
    before = relay.traffic
    assert pair.sync().writes == (1, 0, 0)
    assert (relay.traffic - before > 8000 * 64) == reads_all


def test_a_value_that_the_server_cannot_send_fails_the_run(pair, setting):
    pair.source.sql("create table t (id int primary key, v text); insert into t values (1, repeat('x', 60000))")
    pair.keys.update(table="t", transform={"v": "repeat(v, 20)"})
    setting(max_allowed_packet=1 << 20)
    pair.fails("max_allowed_packet")


@on_mysql
def test_json_that_the_server_cannot_send_fails_the_run(dbsync, database, setting):
    pair = Pair(dbsync, database("mysql"), database("sqlite"))
    pair.source.sql("create table t (id int primary key, j json);"
                    " insert into t values (1, json_array(repeat('\t', 600000)))")
    setting(max_allowed_packet=1 << 20)
    pair.fails("max_allowed_packet")


@on_mysql
def test_decimals_in_json_arrive_among_loaded_rows(pair, setting):
    setting(local_infile=1)
    pair.source.sql("create table t (id int primary key, j json); insert into t select i,"
                    " json_array(repeat('x', 300), if(i = 4000, 1.50, null)) from $series(8000)")
    pair.settle()


@pytest.mark.parametrize("name", [
    pytest.param("innodb_force_primary_key", marks=on_mariadb),
    pytest.param("sql_require_primary_key", marks=on_mysql),
    pytest.param("sql_generate_invisible_primary_key", marks=on_mysql)])
def test_a_server_that_wants_primary_keys(dbsync, database, setting, name):
    pair = LeastPrivilegePair(dbsync, database("sqlite"), database("mysql"))
    pair.source.sql("create table t (id integer primary key, v int); insert into t values (1, 1), (2, 2);"
                    " create table bag (v int); insert into bag values (1), (1), (2)")
    setting(**{name: 1})
    pair.settle()
    pair.source.sql("update t set v = 3; delete from t where id = 2; delete from bag where rowid > 1")
    assert pair.settle().writes == (0, 1, 3)


@on_mysql
@pytest.mark.parametrize("shown", [0, 1])
def test_generated_keys_on_both_sides(pair, setting, shown):
    setting(sql_generate_invisible_primary_key=1, show_gipk_in_create_table_and_information_schema=shown)
    pair.source.sql("create table t (v int); insert into t values (1), (1), (2); create table u select * from t")
    pair.dest.sql("create table u (v int); insert into u values (2), (2), (5)")
    pair.settle()
    pair.source.sql("delete from t limit 1; update u set v = 7 limit 1")
    pair.settle()


def test_a_row_of_many_short_strings(dbsync, database):
    pair = LeastPrivilegePair(dbsync, database("postgres"), database("mysql"))
    columns = ", ".join(f"c{number} varchar(50)" for number in range(45))
    pair.source.sql(f"create table t (id int primary key, {columns}); insert into t (id) values (1), (2)")
    pair.sync()
    pair.source.sql("alter table t add more int; update t set c44 = 'x'")
    assert pair.settle().writes == (0, 2, 0)


@on_mariadb
def test_a_server_that_ends_idle_transactions(pair, setting):
    pair.source.sql("create table t (id int primary key); insert into t values (1)")
    pair.dest.sql("create table t (id int primary key)")
    pair.keys.update(table="t", where="sleep(2) = 0", destWhere="true")
    setting(idle_transaction_timeout=1, idle_readonly_transaction_timeout=1, idle_write_transaction_timeout=1)
    assert "trying again" not in pair.sync().stderr


@on_mariadb
def test_an_old_server_is_refused_by_name(dbsync, database):
    with Mysql("--version=10.3.39-MariaDB") as server:
        Pair(dbsync, ServerDatabase(server), database("sqlite")).fails("MariaDB 10.3.39", "10.4")


@pytest.mark.parametrize("keys", [
    {"table": "v"},
    {"table": "v", "from": "select * from v"},
    {"table": "v", "from": "select * from flat"},
    {"table": "t", "where": "id in (select id from flat)", "destWhere": "true"}], ids=str)
def test_a_table_without_snapshots_is_found_behind(pair, keys):
    pair.source.sql("create table flat (id int primary key) engine = MyISAM; create view v as select * from flat;"
                    " create table t (id int primary key)")
    pair.dest.sql("create table v (id int primary key); create table t (id int primary key)")
    pair.keys.update(keys)
    (table,) = pair.start(command="check").wait().expect(0).job["Tables"]
    assert "no snapshots" in table["Method"]


@pytest.mark.parametrize("keys", [{"table": "t"}, {"table": "v", "destTable": "t"},
                                  {"table": "t", "from": "select * from t"}], ids=str)
def test_a_table_that_is_swapped_in_does_not_look_empty(pair, keys):
    pair.both("create table t (id int primary key); insert into t values (1), (2)")
    pair.source.sql("create table fresh like t; create view v as select * from t")
    pair.keys.update(keys, allowEmptySource=True)
    begun, swapped = set(), threading.Event()

    def swap_after_begin(link, piece):
        if link in begun and not swapped.is_set():
            swapped.set()
            pair.source.sql("insert into fresh values (1), (2), (3); rename table t to old, fresh to t; drop table old")
        if b"start transaction" in piece:
            begun.add(link)

    pair.relay("source").on_request = swap_after_begin
    pair.source_url += "?ssl-mode=disabled"
    assert pair.run().expect(0).writes == (1, 0, 0)


def test_a_cut_value_does_not_hide_behind_other_warnings(pair):
    pair.source.sql("create table t (id int primary key, n int); insert into t select i, 1 from $series(1000);"
                    " insert into t values (1001, 2000000000)")
    noise = " + ".join(["cast(concat(id, 'x') as signed)"] * 70)
    pair.keys.update(table="t", where=f"{noise} > 0", destWhere="", transform={"n": "repeat('x', n)"})
    pair.fails("too many warnings")
