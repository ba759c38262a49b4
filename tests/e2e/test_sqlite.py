"""SQLite files as applications leave them."""

import contextlib

import pytest

from harness.pair import Pair


@pytest.fixture
def pair(database, dbsync):
    return Pair(dbsync, database("sqlite"), database("sqlite"))


def with_collation(database, script):
    with contextlib.closing(database.connect()) as connection:
        connection.create_collation("backwards", lambda one, other: (one < other) - (one > other))
        connection.executescript(script)


def in_utf16(database):
    database.drop()
    database.sql("pragma encoding = 'UTF-16le'; create table t (k text primary key, n int)")


def test_all_tables_has_the_virtual_ones_that_hold_rows(pair):
    pair.source.sql("""
        create virtual table notes using fts5(body); insert into notes (rowid, body) values (7, 'seven');
        create virtual table old_notes using fts4(body); insert into old_notes (docid, body) values (8, 'eight');
        create virtual table boxes using rtree(id, low, high); insert into boxes values (1, 0.5, 2);
        create table posts (id integer primary key, body text); insert into posts values (1, 'one');
        create virtual table posts_index using fts5(body, content = 'posts');
        create virtual table notes_terms using fts5vocab(notes, row)""")
    pair.comparisons = ["select rowid, body from notes", "select rowid, body from old_notes", "select * from boxes"]
    assert pair.settle().writes == (4, 0, 0)
    assert set(pair.dest.tables()) == {"notes", "old_notes", "boxes", "posts"}


def test_a_full_text_table_is_updated_in_place(pair):
    pair.both("create virtual table notes using fts5(body); insert into notes (rowid, body) values (1, 'a'), (2, 'b')")
    pair.source.sql("update notes set body = 'pear' where rowid = 1; delete from notes where rowid = 2;"
                    "insert into notes (rowid, body) values (9, 'pear tree')")
    pair.comparisons = ["select rowid, body from notes", "select rowid from notes where notes match 'pear'"]
    assert pair.settle().writes == (1, 1, 1)


@pytest.mark.parametrize("keys", [{"where": "\"gone\" <> 'x'"}, {"transform": {"v": '"gone"'}},
                                  {"from": 'select id, "gone" as v from t'}])
def test_a_quoted_name_in_the_contract_is_never_a_string(pair, keys):
    pair.source.sql("create table t (id integer primary key, v text); insert into t values (1, 'a')")
    pair.keys.update(keys, table="t")
    pair.fails("no such column", "gone")


def test_views_and_triggers_keep_their_quoted_strings(pair):
    pair.source.sql('create view t as select 1 as id, "one" as v')
    pair.dest.sql('create table t (id integer primary key, v text); create table log (what text);'
                  'create trigger logged after insert on t begin insert into log values ("added"); end')
    pair.keys["table"], pair.comparisons = "t", ["select * from t"]
    pair.settle()
    assert pair.dest.rows("select * from log") == [("added",)]


@pytest.mark.parametrize("side", ["source", "dest"])
def test_utf16_text_that_is_equal_is_not_written(pair, side):
    in_utf16(getattr(pair, side))
    pair.both("create table if not exists t (k text primary key, n int);"
              "insert into t select char(32 + i * 37 % 2000) || i, i from $series(600)")
    pair.keys["chunk"] = {"size": 50}
    assert pair.sync().writes == (0, 0, 0)


def test_utf16_does_not_replace_what_it_cannot_spell(pair):
    in_utf16(pair.dest)
    pair.source.sql("create table t (k text primary key, n int); insert into t values (cast(x'61ff' as text), 1)")
    pair.fails("t at k")


@pytest.mark.parametrize("options", ["", "without rowid"])
def test_a_source_with_its_applications_collation_is_read(pair, options):
    with_collation(pair.source, f"""
        create table t (k text collate backwards primary key, v text collate backwards) {options};
        create index by_v on t (v); insert into t values ('a', 'x'), ('b', 'y'), ('c', 'z')""")
    assert pair.run().expect(0).writes == (3, 0, 0)
    with_collation(pair.source, "update t set v = 'w' where k = 'b'")
    assert pair.run().expect(0).writes == (0, 1, 0)
    assert pair.dest.rows("select * from t order by k") == [("a", "x"), ("b", "w"), ("c", "z")]
    pair.keys["where"] = "k > 'a'"
    assert "backwards" in pair.run().expect(1).job["Error"]


def test_an_index_with_an_unknown_collation_is_never_written(pair):
    pair.source.sql("create table t (id integer primary key, v text); insert into t values (1, 'a'), (2, 'b')")
    with_collation(pair.dest, "create table t (id integer primary key, v text collate backwards unique)")
    before = pair.dest.path.read_bytes()
    assert "backwards" in pair.run().expect(1).job["Error"]
    assert pair.dest.path.read_bytes() == before


@pytest.mark.parametrize("clause", ["", "on conflict replace", "on conflict ignore"])
def test_a_trigger_keeps_its_conflict_clause_and_a_table_does_not(pair, clause):
    pair.source.sql("create table t (id integer primary key, tag text, code int);"
                    "insert into t values (1, 'a', 1), (2, 'a', 2)")
    pair.dest.sql(f"""
        create table t (id integer primary key, tag text, code int unique {clause});
        create table tags (tag text primary key); insert into t values (100, 'own', 100);
        create trigger tagged after insert on t begin insert or ignore into tags values (new.tag); end""")
    pair.keys["where"], pair.comparisons = "id < 100", ["select * from t where id < 100"]
    assert pair.settle().writes == (2, 0, 0)
    pair.source.sql("insert into t values (3, 'b', 100)")
    pair.fails("constraint")
