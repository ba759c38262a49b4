"""What the conformance cases do not reach in the ODBC driver: its pages, and the faults of each ODBC driver."""

import contextlib

import pytest

from harness.databases import ENGINES, ODBC_KINDS
from harness.pair import Pair
from harness.pooler import Pooler
from harness.waiting import wait_until


@pytest.mark.parametrize("kind", ODBC_KINDS)
def test_every_page_of_a_composite_key_is_read_once(kind, database, dbsync):
    pair = Pair(dbsync, database(kind), database("sqlite"))
    pair.source.sql("create table t (a int, b varchar(9), v $text, primary key (a, b));"
                    " insert into t select i % 3, case i % 2 when 0 then 'a' else 'B' end || i, 'v' from $series(5000)")
    assert pair.settle().writes == (5000, 0, 0)


@pytest.mark.parametrize("kind", ODBC_KINDS)
def test_a_read_that_fails_halfway_deletes_nothing(kind, database, dbsync):
    overflow = "abs(-9223372036854775807 - case when id = 2500 then 1 else 0 end)"
    pair = Pair(dbsync, database(kind), database("sqlite"), transform={"v": overflow})
    pair.both("create table t (id int primary key, v bigint); insert into t select i, 0 from $series(3000)")
    pair.fails("source")


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("engine", ENGINES)
def test_text_does_not_depend_on_the_locale(engine, locale, database, dbsync):
    pair = Pair(dbsync, database(f"odbc-{engine}"), database(f"odbc-{engine}"))
    pair.environment["LC_ALL"] = locale
    pair.source.sql("""create table t (id int primary key, "é" $text); insert into t values (1, 'ß東🦀'), (2, '')""")
    assert pair.settle().writes == (2, 0, 0)
    pair.source.sql("""update t set "é" = "é" || 'Ж'""")
    assert pair.settle().writes == (0, 2, 0)


@pytest.mark.parametrize("kind", ODBC_KINDS)
def test_rows_that_refer_to_each_other_are_written_in_any_order(kind, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database(kind))
    pair.both("create table t (id int primary key, boss int, foreign key (boss) references t (id))")
    pair.source.sql("insert into t select i, nullif(i + 1, 13) from $series(12)")
    assert pair.settle().writes == (12, 0, 0)


def test_a_sequence_moves_past_the_copied_keys(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("odbc-postgres"))
    pair.source.sql("create table t (id int primary key); insert into t values (41)")
    pair.dest.sql("create table t (id int generated always as identity primary key)")
    pair.sync()
    assert pair.dest.value("insert into t default values returning id") == 42


def test_a_missing_sqlite_source_is_not_made(database, dbsync, tmp_path):
    pair = Pair(dbsync, database("odbc-sqlite"), database("sqlite"))
    pair.source_url = f"odbc:Driver=SQLite3;Database={tmp_path}/absent.db"
    pair.run().expect(1)
    assert not (tmp_path / "absent.db").exists()


def test_a_password_that_the_driver_repeats_is_hidden(database, dbsync):
    pair = Pair(dbsync, database("odbc-mysql"), database("sqlite"))
    pair.source_url = pair.source_url.split(";Uid=")[0] + ";Uid=sesame;Pwd=sesame"
    result = pair.run().expect(1)
    assert "Access denied" in result.stderr and "sesame" not in result.stdout + result.stderr


@pytest.mark.parametrize("kind", ODBC_KINDS)
def test_long_values_among_short_ones_arrive_whole(kind, database, dbsync):
    text = "case when i % 7 = 0 then $repeat('é🦀', 700) else substr($repeat('x', 300), cast(i % 300 as int)) end"
    text = text.replace("as int", "as signed") if kind == "odbc-mysql" else text
    blob = {"odbc-postgres": "convert_to({}, 'UTF8')", "odbc-mysql": "{}", "odbc-sqlite": "cast({} as blob)"}[kind]
    pair = Pair(dbsync, database(kind), database("sqlite"))
    pair.source.sql("create table t (id int primary key, a $text, b $bytes);"
                    f" insert into t select i, {text}, {blob.format(text)} from $series(3000)")
    assert pair.settle().writes == (3000, 0, 0)


def test_the_marks_of_a_postgresql_record_stay_text(database, dbsync):
    pair = Pair(dbsync, database("odbc-postgres"), database("sqlite"))
    pair.source.sql(f"alter database {pair.source.name} set bytea_output = escape")
    pair.source.sql(r"""create temporary table marks as
        select unnest(array['', ' ', ',', '(', ')', '"', '\', 'x', E'\n', null]) as mark;
        create table t as select row_number() over () as id, a.mark || b.mark as dbsync_row,
          convert_to(a.mark, 'UTF8') as bytes, a.mark < b.mark as flag, c.mark || a.mark || b.mark as last
        from marks a, marks b, marks c;
        alter table t add primary key (id)""")
    assert pair.settle().writes == (1000, 0, 0)


@pytest.mark.parametrize("rows", [1, 67, 135])
def test_sqlite_is_loaded_with_whole_and_partial_groups_of_rows(rows, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("odbc-sqlite"))
    pair.source.sql(f"""create table t (id int primary key, v, w text); insert into t select i,
        case i % 5 when 0 then i when 1 then i / 7.0 when 2 then 'v' || i when 3 then x'00ff' end, i
        from $series({rows})""")
    assert pair.settle().writes == (rows, 0, 0)


def test_a_row_that_sqlite_refuses_inside_a_group_fails_the_load(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("odbc-sqlite"), idColumns=["id"])
    pair.source.sql("create table t (id int, v int);"
                    " insert into t select case i when 250 then 7 else i end, i from $series(500)")
    pair.fails("id = 7")


def test_a_reader_with_select_alone_sees_mariadbs_foreign_keys(database, dbsync):
    pair = Pair(dbsync, database("odbc-mysql"), database("sqlite"))
    pair.source.sql("create table p (id int primary key);"
                    " create table c (id int primary key, p int, foreign key (p) references p (id) on delete cascade)")
    pair.sync()
    assert pair.dest.rows("""select "table", on_delete from pragma_foreign_key_list('c')""") == [("p", "CASCADE")]


def test_floats_keep_all_their_digits(database, dbsync):
    pair = Pair(dbsync, database("odbc-mysql"), database("postgres"))
    pair.source.sql("create table t (id int primary key, a float, b double);"
                    " insert into t values (1, 16777216, 1e0 / 3)")
    pair.run().expect(0)
    assert pair.dest.rows("select a::float8, b from t") == [(16777216, 1 / 3)]


@pytest.mark.parametrize("source", ["t", "v"])
def test_a_table_without_snapshots_is_read_in_one_statement(source, database, dbsync):
    pair = Pair(dbsync, database("odbc-mysql"), database("sqlite"), table=source, idColumns=["id"], chunk={"size": 100},
                transform={"n": "(select count(*) from t) * 0 + cast(sleep(id = 1) as signed) * 0 + n"})
    pair.source.sql("create table t (id int primary key, n int) engine = MyISAM; create view v as select * from t;"
                    " insert into t select i, 0 from $series(2000)")
    pair.dest.sql(f"create table {source} (id int primary key, n int)")
    run = pair.start()
    while run.process.poll() is None:
        pair.source.sql("update t set n = n + 1")
    run.wait().expect(0)
    assert pair.dest.value(f"select count(distinct n) from {source}") == 1


@pytest.mark.parametrize("kind", ODBC_KINDS)
def test_a_generated_column_is_copied_but_never_unmasks_its_input(kind, database, dbsync):
    pair = Pair(dbsync, database(kind), database("sqlite"), mask={"email": None})
    pair.source.sql("""create table t (id int primary key, email varchar(30),
        twice int generated always as (id * 2) stored, loud varchar(30) generated always as (upper(email)) stored);
        insert into t (id, email) values (1, 'ann@clear.example')""")
    pair.run().expect(0)
    assert pair.dest.rows("select * from t") == [(1, None, 2, None)]


def test_sqlite_takes_no_unknown_name_for_a_string(database, dbsync):
    pair = Pair(dbsync, database("odbc-sqlite"), database("odbc-sqlite"), where="""coalesce("stat", '"') <> 'gone'""")
    pair.both("create table t (id int primary key, state text); insert into t values (1, 'gone'), (2, 'here')")
    pair.fails("no such column: stat")
    pair.keys["where"] = """coalesce("state", '"') <> 'gone' and id>=1.5e-0 -- a "note\""""
    pair.run().expect(0)


@pytest.mark.parametrize("kind", ["odbc-postgres", "odbc-mysql"])
def test_a_cascade_into_another_schema_fails_the_run(kind, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database(kind), table="t")
    pair.both("create table t (id int primary key); insert into t values (1), (2)")
    other = f"{pair.dest.name}_other"
    home = "public" if kind == "odbc-postgres" else pair.dest.name
    pair.dest.sql(f"create schema {other}; create table {other}.outsider (t int,"
                  f" foreign key (t) references {home}.t (id) on delete cascade);"
                  f" insert into {other}.outsider values (1)")
    try:
        pair.source.sql("delete from t where id = 1")
        pair.fails("outsider")
    finally:
        pair.dest.sql(f"drop table {other}.outsider; drop schema {other}")


@pytest.mark.parametrize("kind", ODBC_KINDS)
def test_a_write_that_no_trigger_follows_reads_the_source_once(kind, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database(kind), table="t", mode="append", idColumns=["id"],
                **{"from": "select abs(random() % 1000000000) as id"})
    pair.dest.sql("create table t (id int primary key)")
    assert pair.run().expect(0).writes == (1, 0, 0)


@pytest.mark.parametrize("query", [None, "select * from t"])
def test_a_table_that_is_refilled_during_the_wait_for_it_is_not_taken_for_empty(query, database, dbsync):
    pair = Pair(dbsync, database("odbc-postgres"), database("sqlite"), table="t", idColumns=["id"],
                allowEmptySource=True, **{"from": query})
    pair.both("create table t (id int primary key); insert into t values (1), (2)")
    with contextlib.closing(pair.source.connect()) as writer:
        writer.cursor().execute("begin; truncate t; insert into t values (1), (2), (3)")
        run = pair.start()
        wait_until(lambda: pair.source.rows("select 1 from pg_locks where not granted"), "the run to wait")
        writer.cursor().execute("commit")
    assert run.wait().expect(0).writes == (1, 0, 0)


@pytest.mark.parametrize("kind", ["odbc-postgres", "odbc-mysql"])
def test_a_cursor_waits_for_a_late_commit(kind, database, dbsync):
    pair = Pair(dbsync, database(kind), database("sqlite"), table="t", cursor="id", cursorOverlap=0)
    pair.source.sql("create table t (id int primary key); insert into t select i + 1 from $series(1500)")
    with contextlib.closing(pair.source.connect()) as writer:
        pair.source.server.execute(writer, "begin; insert into t values (1)")
        for _ in range(3):
            pair.run().expect(0)
        pair.source.server.execute(writer, "commit")
    assert pair.sync().writes == (1, 0, 0)


@pytest.mark.parametrize("size", [1, 4])
def test_a_pooler_in_transaction_mode_is_refused_before_any_setting(size, database, dbsync):
    pair = Pair(dbsync, database("odbc-postgres"), database("sqlite"))
    pair.source.sql("create table t (id int primary key)")
    with Pooler(pair.source.server, size=size) as pooler:
        pair.source_url = pair.source.url(port=pooler.port)
        pair.fails("pooler")
        with contextlib.closing(pooler.connect(pair.source.name)) as client:
            assert all(pooler.execute(client, "show row_security") == [("on",)] for _ in range(size))
    with Pooler(pair.source.server, mode="session") as pooler:
        pair.source_url = pair.source.url(port=pooler.port)
        pair.sync()


def test_bytes_that_unicode_lacks_do_not_become_question_marks(database, dbsync):
    pair = Pair(dbsync, database("odbc-mysql"), database("sqlite"))
    pair.source.sql("create table t (id int primary key, v varchar(9) charset cp1250); insert into t values (1, 'ž?')")
    pair.sync()
    pair.source.sql("set sql_mode = ''; insert into t values (2, _cp1250 x'4181')")
    pair.fails("t", "character set")


def test_a_row_that_the_server_refuses_inside_an_array_fails_the_load(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("odbc-mysql"), idColumns=["id"])
    pair.source.sql("create table t (id int, v int);"
                    " insert into t select case i when 25 then 7 else i end, i from $series(50)")
    pair.fails("id = 7")


@pytest.mark.parametrize("query", [None, "select * from t"])
def test_large_objects_are_not_left_behind(query, database, dbsync):
    pair = Pair(dbsync, database("odbc-postgres"), database("sqlite"), table="t", **{"from": query})
    pair.source.sql("create table t (id int primary key, photo oid); insert into t values (1, lo_from_bytea(0, 'x'))")
    pair.fails("photo", "large objects")
    pair.keys["from"] = "select id, array[photo] as album from t"
    pair.fails("album", "large objects")


@pytest.mark.parametrize("keys", [{}, {"from": "select * from t"}, {"transform": {"v": "upper(v)"}}])
def test_unmapped_bytes_do_not_become_question_marks(keys, database, dbsync):
    pair = Pair(dbsync, database("odbc-mysql"), database("sqlite"), table="t", **keys)
    pair.source.sql("create table t (id int primary key, v varchar(9) charset cp1251); insert into t values (1, '?')")
    pair.sync()
    pair.source.sql("update t set v = x'4198'")
    pair.fails("v has bytes")
