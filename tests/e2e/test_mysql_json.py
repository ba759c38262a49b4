"""The dates, times and bytes in MySQL's JSON, which it prints as strings."""

import pytest

from harness.grants import LeastPrivilegePair
from harness.pair import Pair
from harness.servers import Mysql

pytestmark = pytest.mark.skipif(Mysql.is_mariadb(), reason="MariaDB's JSON is text")

KINDS = """
    create table kinds (a tinyblob, b blob, c mediumblob, d longblob, e binary(3), f varbinary(5), g bit(9), h bit(64),
                        at timestamp(3) null, never timestamp null, day date, odd datetime);
    set sql_mode = concat(@@sql_mode, ',ALLOW_INVALID_DATES');
    insert into kinds values (x'', x'00ff27', $repeat('x', 70000), x'5c', x'20', x'00ff', 5, 18446744073709551615,
                              '2038-01-19 03:14:07.999', 0, 0, '2021-02-31')"""
DOCUMENTS = [
    *(f"cast({column} as json)" for column in "a b c d e f g h at never day odd".split()),
    "cast(time '-31:00:00.5' as json)",
    "json_array(a, b, '', c, d, e, f, g, h, at, never, day, odd, b, 1.50, 0.9999999999999999e0, null, true)",
    "json_array(json_array(json_array(at), '2021-03-04'), json_array(), json_object(), date '2021-03-04')",
    """json_object('', at, 'a"b''c\\', json_object('*', json_array(1, b), '$.x[0]', 'é'), char(0, 9 using utf8mb4), g,
                   '😀', day, '2021-03-04', json_object('b', '10:11:12.000000', 'a', time '10:11:12'))""",
    "json_array('2021-03-04', '2021-03-04 10:11:12.000000', '10:11:12.000000', 'base64:type15:AP8=', 1.50)",
    f"json_array(x'{'ff' * 70000}')",
    "cast('null' as json)",
    "null",
]
AS_TEXT = {"doc": "cast(doc as char)"}


def exactly(*columns):
    """Shows each document's text, and the types of its members and elements."""
    types = ("(select group_concat(json_type(v) order by n) from json_table(json_array(doc), '{}'"
             " columns (n for ordinality, v json path '$')) x)")
    return [f"select {', '.join(columns)}, cast(doc as char), {types.format('$**.*')}, {types.format('$**[*]')} from t"]


@pytest.fixture
def pair(database, dbsync):
    pair = LeastPrivilegePair(dbsync, database("mysql"), database("mysql"), table="t")
    pair.comparisons = exactly("id")
    return pair


def fill(database, documents):
    database.sql("delete from t; set sql_mode = concat(@@sql_mode, ',ALLOW_INVALID_DATES');" +
                 ";".join(f"insert into t select {key}, {doc} from kinds" for key, doc in enumerate(documents)))


def test_scalars_keep_their_types(pair):
    pair.source.sql(KINDS + "; create table t (id int primary key, doc json)")
    fill(pair.source, DOCUMENTS)
    assert pair.settle().writes == (len(DOCUMENTS), 0, 0)
    fill(pair.source, DOCUMENTS[1:] + DOCUMENTS[:1])
    assert pair.settle().writes == (0, len(DOCUMENTS), 0)


@pytest.mark.parametrize("key", ["primary key", ""])
def test_a_type_alone_is_repaired_in_a_remembered_table(pair, key):
    spellings = ["cast(at as char)", "cast(at as datetime(6))", "at"]
    pair.source.sql(f"create table t (id int {key}, doc json); insert into t select i, json_array($repeat('x', 99),"
                    " if(i % 2, cast(x'00' as json), cast('1' as json))) from $series(2000); analyze table t")
    relay = pair.relay("source")
    pair.settle()
    pair.dest.sql("analyze table t")
    pair.both("create table kinds (at timestamp(6) null); insert into kinds values ('2021-03-04 10:11:12')")
    change = "update t, kinds set doc = json_array({}) where id = 7"
    for side, spelling in [*((pair.source, one) for one in spellings), *((pair.dest, one) for one in spellings[:2])]:
        side.sql("update t set doc = null where id = 7;" + change.format(spelling))
        assert pair.is_remembered()
        assert pair.settle().writes == ((0, 1, 0) if key else (1, 0, 1))
    before = relay.traffic
    pair.assert_idle()
    assert relay.traffic - before < 50_000, "rows were read again"


def test_of_two_rows_with_one_text_and_no_key_the_right_one_goes(pair):
    pair.both("create table t (id int, doc json);"
              " insert into t values (1, json_array('2021-03-04')), (1, json_array(date '2021-03-04')),"
              " (2, json_array('2021-03-04')), (2, json_array(date '2021-03-04'))")
    pair.source.sql("delete from t where (id = 1) = (json_type(doc->'$[0]') = 'DATE')")
    assert pair.settle().writes == (0, 0, 2)


def test_a_masked_document_is_its_text(pair):
    pair.source.sql("create table t (id int primary key, doc json);"
                    " insert into t values (1, json_array(date '2021-03-04')), (2, json_array('2021-03-04'))")
    pair.keys["mask"] = {"doc": "hash"}
    pair.comparisons = [{"source": "select 1", "dest": "select count(distinct doc) from t"}]
    pair.settle()


def test_many_scalars_in_many_rows_and_in_one(pair):
    pair.source.sql(KINDS + "; create table t (id int primary key, doc json);"
                    " insert into t select i, json_array(b, at, g) from kinds, $series(2000);"
                    " insert into t select -1, json_arrayagg(json_array(b, at)) from kinds, $series(5000)")
    pair.settle()


@pytest.mark.parametrize("keys", [
    {"transform": {"doc": "json_array(doc, (select b from kinds))"}},
    {"from": "select id, json_array(doc, b) doc from t, kinds", "idColumns": ["id"]},
])
def test_a_computed_document_keeps_its_types_in_an_added_column(pair, keys):
    pair.source.sql(KINDS + "; create table t (id int primary key, doc json)")
    fill(pair.source, ["cast(at as json)", "cast(g as json)"])
    pair.dest.sql("create table t (id int primary key); insert into t values (0)")
    pair.keys.update(keys, schemaChanges="add")
    pair.comparisons = [{"source": "select id, json_type(doc) a, 'BLOB' b from t",
                         "dest": "select id, json_type(doc->'$[0]'), json_type(doc->'$[1]') from t"}]
    pair.settle()


@pytest.mark.parametrize("rows", [None, "", "; insert into t values (90210, null)"], ids=["load", "insert", "update"])
def test_a_scalar_that_the_server_cannot_make_fails_the_run(pair, rows):
    pair.source.sql("create table kinds (at timestamp null); insert into kinds values ('1970-01-01 00:00:01');"
                    " create table t (id int primary key, doc json); set time_zone = '-01:00';"
                    " insert into t values (1, '1');"
                    " insert into t select 90210, json_array(at) from kinds; set time_zone = '+00:00'")
    if rows is not None:
        pair.dest.sql("create table t (id int primary key, doc json)" + rows)
    pair.fails("t: ", "id = 90210", "doc holds", 'transform: {doc: "cast(doc as char)"}')
    pair.keys["transform"] = AS_TEXT
    pair.comparisons = ["select id, cast(doc as char) from t"]
    pair.settle()


def test_a_long_time_arrives_or_fails_the_run(pair):
    pair.source.sql("create table t (id int primary key, doc json);"
                    " insert into t values (90210, json_array(time '100:00:00'))")
    if pair.source.rows("select cast(doc as char) from t") == [('["100:00:00.000000"]',)]:
        pair.settle()
    else:
        pair.fails("id = 90210", "doc holds")


@pytest.mark.parametrize("engine, column, shown", [
    ("mysql", "longtext", "doc"), ("sqlite", "text", "doc"), ("postgres", "jsonb", "doc::text")])
def test_another_type_gets_the_text(dbsync, database, engine, column, shown):
    pair = Pair(dbsync, database("mysql"), database(engine))
    pair.source.sql("create table t (id int primary key, doc json);"
                    " insert into t values (1, json_array(date '2021-03-04', x'00ff'))")
    pair.dest.sql(f"create table t (id int primary key, doc {column})")
    pair.comparisons = [{"source": "select cast(doc as char) from t", "dest": f"select {shown} from t"}]
    pair.settle()


@pytest.mark.parametrize("source, dest", [("odbc-mysql", "mysql"), ("mysql", "odbc-mysql")])
def test_through_odbc_a_typed_scalar_fails_the_run(dbsync, database, source, dest):
    pair = Pair(dbsync, database(source), database(dest))
    pair.comparisons = exactly("id")
    pair.source.sql("create table t (id int primary key, doc json); insert into t values (1, json_array('2021-03-04'))")
    pair.settle()
    for side, name in (pair.dest, "dest"), (pair.source, "source"):
        side.sql("update t set doc = json_array(date '2021-03-04')")
        pair.fails("t: " + name, "doc has JSON", "mysql://", "cast(doc as char)")
    for keys in {"from": "select * from t"}, {"from": None, "transform": {"doc": "json_array(doc)"}}:
        pair.keys.update(keys, table="t")
        pair.fails("t: source", "doc has JSON")
    pair.keys["transform"] = AS_TEXT
    pair.comparisons = ["select id, cast(doc as char) from t"]
    pair.settle()
