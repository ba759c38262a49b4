"""What the conformance cases do not reach in the ODBC driver: its pages, and the faults of each ODBC driver."""

import pytest

from harness.databases import ENGINES, ODBC_KINDS
from harness.pair import Pair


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
