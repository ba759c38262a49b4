"""Cases that are too large, or span too many engines, to be written as data."""

import contextlib

import pytest

from harness.databases import ENGINES, ODBC_KINDS
from harness.pair import Pair

ROUND_OF_ENGINES = [("postgres", "mysql"), ("mysql", "sqlite"), ("sqlite", "postgres")]


@pytest.mark.parametrize("direction", ROUND_OF_ENGINES, ids="-to-".join)
def test_a_value_of_100_mb_arrives_and_its_last_byte_counts(direction, database, dbsync):
    pair = Pair(dbsync, *map(database, direction))
    pair.source.sql(f"create table t (id int primary key, body $text); insert into t values (1, $repeat('{'x' * 99}é', "
                    "1000000)), (2, 'short')")
    pair.comparisons = ["select id, substr(body, 99999990) from t"]
    assert pair.sync().writes == (2, 0, 0)
    pair.source.sql("update t set body = body || '.' where id = 1")
    assert pair.sync().writes == (0, 1, 0)


@pytest.mark.parametrize("direction", [*ROUND_OF_ENGINES, ("mysql", "mysql"), ("odbc-postgres", "odbc-mysql")],
                         ids="-to-".join)
def test_a_table_of_1000_columns_syncs(direction, database, dbsync):
    pair = Pair(dbsync, *map(database, direction))
    pair.source.sql(f"create table t (id int primary key, {', '.join(f'c{n} int' for n in range(999))});"
                    f" insert into t select i, {', '.join(f'i + {n}' for n in range(999))} from $series(40)")
    pair.source.analyze("t")
    assert pair.settle().writes == (40, 0, 0)
    pair.source.sql("update t set c998 = null where id = 7")
    assert pair.sync().writes == (0, 1, 0)


def test_300_text_columns_find_room_in_mysql(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("mysql"))
    pair.source.sql(f"create table t (id int primary key, {', '.join(f'c{n} text' for n in range(300))});"
                    " insert into t (id, c0, c299) values (1, 'first', 'last')")
    assert pair.settle().writes == (1, 0, 0)


def test_masks_are_the_same_on_every_engine_and_depend_on_the_key(database, dbsync):
    def masked(kind, key):
        pair = Pair(dbsync, database(kind), database("sqlite"), mask={"name": "hash", "email": "email", "n": "hash"})
        pair.environment["DBSYNC_MASK_KEY"] = key
        pair.source.sql("create table t (id int primary key, name varchar(9), email $text, n bigint);"
                        " insert into t values (1, 'Zoë', 'zoe@example.org', 42)")
        pair.run().expect(0)
        return pair.dest.rows("select name, email, n from t")[0]

    (everywhere,) = {masked(kind, "the first key of these tests") for kind in ENGINES + ODBC_KINDS}
    assert not set(everywhere) & set(masked("sqlite", "the second key of these tests"))


@pytest.mark.parametrize("engine", ["postgres", "mysql"])
def test_a_change_to_most_rows_passes_a_locked_row_outside_the_filter(engine, database, dbsync):
    pair = Pair(dbsync, database(engine), database(engine), table="t", where="id > 1", timeout="20s")
    pair.both("create table t (id int primary key, v int); insert into t select i, 0 from $series(3000)")
    pair.source.sql("update t set v = id where id > 1")
    with contextlib.closing(pair.dest.connect()) as writer:
        for statement in ("begin", "update t set v = 7 where id = 1"):
            writer.cursor().execute(statement)
        assert pair.sync().writes == (0, 2999, 0)
