"""The keys that only viant/dbsync's contracts have choose the right rows."""

import pytest


@pytest.fixture(params=["postgres", "mysql", "sqlite"])
def sides(request, database):
    source, dest = database(request.param), database(request.param)
    table = "create table t (id int primary key, day int, v varchar(9)); insert into t values "
    source.sql(table + "(1, 1, 'new'), (2, 1, 'edited'), (3, 2, 'edited'), (7, 2, 'new')")
    dest.sql(table + "(2, 1, 'stale'), (3, 2, 'stale'), (4, 1, 'gone'), (5, 3, 'gone')")
    return source, dest


@pytest.fixture
def run(dbsync, sides):
    def call(source={}, dest={}, **keys):
        contract = dbsync.contract({"url": sides[0].url(read_only=True), **source}, {"url": sides[1].url(), **dest},
                                   table="t", idColumns=["id"], transfer={}, **keys)
        return dbsync("run", "--json", contract)

    return call


@pytest.fixture
def synced(run, sides):
    """The destination after a run, as "id:v" for each row. A second run must write nothing."""
    def call(**keys):
        run(**keys).expect(0)
        assert run(**keys).expect(0).writes == (0, 0, 0)
        return " ".join(f"{key}:{value}" for key, value in sides[1].rows("select id, v from t order by id"))

    return call


def test_append_only_deletes_nothing(synced):
    assert synced(appendOnly=True) == "1:new 2:stale 3:stale 4:gone 5:gone 7:new"


def test_new_id_only_does_not_bring_back_purged_rows(synced):
    assert synced(diff={"newIDOnly": True}) == "2:stale 3:stale 4:gone 5:gone 7:new"


def test_the_destinations_criteria_bound_the_deletes(synced):
    assert synced(criteria={"day": 1}, dest={"criteria": {"day": [1, 3]}}) == "1:new 2:edited 3:stale"


def test_criteria_match_quotes_and_backslashes(synced, sides):
    for side, key in zip(sides, (8, 9)):
        connection = side.connect()
        connection.cursor().execute(f"insert into t values ({key}, 0, {'?' if side.engine == 'sqlite' else '%s'})",
                                    ["a\\'"])
        connection.close()
    assert synced(criteria={"v": "a\\'"}) == "2:stale 3:stale 4:gone 5:gone 8:a\\'"


def test_only_listed_partitions_are_synced_or_deleted(synced):
    assert synced(partition={"columns": ["day"]}, source={"partitionSQL": "select day from t where day = 1"},
                  dest={"partitionSQL": "select 3"}) == "1:new 2:edited 3:stale"


def test_pseudo_columns_work_in_criteria_and_partitions(synced):
    side = {"pseudoColumns": [{"name": "odd", "expression": "t.day % 2"}]}
    assert synced(source=side, dest=side, criteria={"odd": 0},
                  partition={"columns": ["odd"]}) == "2:stale 3:edited 4:gone 5:gone 7:new"


def test_a_pseudo_column_named_like_a_column_transforms_the_source_alone(synced, run):
    side = {"pseudoColumns": [{"name": "v", "expression": "upper(t.v)"}]}
    assert "pseudo" in run(dest=side, columns=["V"]).expect(2).stderr
    assert synced(source=side) == "1:NEW 2:EDITED 3:EDITED 7:NEW"


def test_the_destination_is_neither_altered_nor_emptied(synced, run, sides):
    source, dest = sides
    source.sql("alter table t add extra int")
    assert synced() == "1:new 2:edited 3:edited 7:new"
    assert dest.query("select * from t")[0] == ["id", "day", "v"]
    source.sql("delete from t")
    assert "allowEmptySource" in run().expect(1).stderr
