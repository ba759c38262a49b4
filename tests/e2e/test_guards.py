"""Guards that take more than a conformance scenario can say: flags, several contracts, locks and a lost store."""

import json

import pytest

from harness.pair import Pair

PEOPLE = "create table people (id int primary key, tenant int, mail varchar(60))"


def lose_store(dbsync):
    for file in dbsync.folder.glob("store.db*"):
        file.unlink()


def test_max_deletes_on_the_command_line_overrides_the_contract(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("sqlite"))
    pair.both(f"{PEOPLE}; insert into people (id) select i from $series(3000)")
    pair.source.sql("delete from people where id > 10")
    pair.fails("--max-deletes")
    assert "--max-deletes is 50%" in pair.run("--max-deletes", "50%").expect(1).job["Error"]
    assert "--max-deletes lots" in dbsync("run", "--max-deletes", "lots", pair.contract()).expect(2).stderr
    pair.keys["maxDeletes"] = 5
    assert pair.sync("--max-deletes", "2990").writes == (0, 0, 2990)


@pytest.mark.parametrize("first, second, is_refused", [
    ({}, {}, True),
    ({"mode": "upsert"}, {}, True),
    ({"where": "tenant = 1"}, {"where": "tenant < 5"}, True),
    ({"where": "tenant = 1"}, {"where": "tenant = 2"}, False),
    ({"mode": "upsert"}, {"mode": "append"}, False),
])
def test_a_second_source_for_the_same_rows_is_refused(database, dbsync, first, second, is_refused):
    dest, contracts = database("postgres"), []
    for number, keys in enumerate((first, second), 1):
        source = database("sqlite")
        source.sql(f"{PEOPLE}; insert into people values ({number}, {number}, null)")
        contracts.append(dbsync.contract(source, dest, f"shop{number}", **keys))
    jobs = json.loads(dbsync("run", "--json", *contracts).expect(int(is_refused)).stdout)["Jobs"]
    assert ("shop1" in jobs[1]["Error"]) == is_refused
    assert dest.rows("select id from people order by id") == ([(1,)] if is_refused else [(1,), (2,)])


def test_two_contracts_may_share_a_source(database, dbsync):
    source, dest = database("sqlite"), database("sqlite")
    source.sql(f"{PEOPLE}; insert into people values (1, 1, null)")
    dbsync("run", dbsync.contract(source, dest, "all"), dbsync.contract(source, dest, "some", where="id > 0")).expect(0)


def test_check_marks_masked_columns(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("sqlite"), mask={"mail": "email", "tenant": "keep"})
    pair.source.sql(PEOPLE)
    (table,) = pair.start(command="check").wait().expect(0).job["Tables"]
    assert [column["Mask"] for column in table["Columns"]] == ["", "", "email"]
    lines = dbsync("check", pair.contract(), **pair.environment).expect(0).stdout.splitlines()
    assert [line.split()[0] for line in lines if "(masked: email)" in line] == ["mail"]


@pytest.mark.parametrize("change, name", [("alter table people add passport text", "passport"),
                                          ("create table cards (id int)", "cards")])
def test_what_is_new_waits_for_a_decision_without_a_store_too(database, dbsync, change, name):
    pair = Pair(dbsync, database("sqlite"), database("sqlite"), mask={"mail": "email"})
    pair.source.sql(f"{PEOPLE}; insert into people values (1, 1, 'a')")
    pair.run().expect(0)
    lose_store(dbsync)
    pair.source.sql(change)
    pair.fails(name)
    pair.start(command="diff").wait().expect(2)


@pytest.mark.parametrize("engine", ["postgres", "mysql", "sqlite"])
@pytest.mark.parametrize("rename, old, remedy", [
    ("alter table people rename column mail to email", "mail", "excludeColumns"),
    ("alter table people rename to persons", "people", "exclude")])
def test_a_rename_stops_the_run_without_a_store_too(database, dbsync, engine, rename, old, remedy):
    pair = Pair(dbsync, database(engine), database("postgres"))
    pair.source.sql(f"{PEOPLE}; insert into people values (1, 1, 'a'), (2, 1, 'b'), (3, null, 'c'), (4, 1, null)")
    pair.sync()
    lose_store(dbsync)
    pair.source.sql(f"update people set mail = 'changed' where id = 1; {rename}")
    pair.fails(old, "new name", remedy)
    pair.keys[remedy] = [old]
    pair.sync()


def test_a_first_sync_names_what_it_leaves_as_the_destinations_own(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("sqlite"))
    pair.source.sql(f"{PEOPLE}; insert into people values (1, 1, 'a'); create table cards (id int);"
                    "insert into cards values (1)")
    pair.dest.sql("create table people (id int primary key, tenant int, memo text);"
                  "insert into people values (1, 1, 'b'); create table audits (id int); insert into audits values (2)")
    notes = [note for note in pair.sync().job["Notices"] if "keeps as its own" in note]
    assert len(notes) == 2 and "audits" in notes[0] and "memo" in notes[1]
    assert not pair.sync().job["Notices"]


@pytest.mark.parametrize("change", ["delete from people where id = 2", "update people set mail = 'c' where id = 2"])
def test_clear_values_that_the_source_no_longer_has_are_found_without_a_store(database, dbsync, change):
    pair = Pair(dbsync, database("sqlite"), database("postgres"))
    pair.source.sql(f"{PEOPLE}; insert into people values (1, 1, 'a'), (2, 2, 'b')")
    pair.sync()
    lose_store(dbsync)
    pair.source.sql(change)
    pair.keys.update(where="tenant = 1", mask={"mail": "email"})
    pair.fails("mail", "unmasked values")


@pytest.mark.parametrize("side", ["source", "dest"])
def test_a_servers_error_shows_no_value_under_masks(database, dbsync, side):
    pair = Pair(dbsync, database("postgres"), database("postgres"), table="people", mask={"mail": "email"})
    pair.both(f"{PEOPLE}; insert into people values (1, 1, 'o''hara \"ann\" (x)@plain.example')")
    if side == "source":
        pair.keys["transform"] = {"tenant": "mail::int"}
    else:
        pair.dest.sql("create function refuse() returns trigger language plpgsql as"
                      " $$ begin raise 'no %', old.mail using hint = old.mail; end $$;"
                      "create trigger refuse before update on people for each row execute function refuse()")
    result = pair.run().expect(1)
    stored = b"".join(file.read_bytes() for file in dbsync.folder.glob("store.db*")).decode(errors="replace")
    assert not [word for word in ("hara", "plain") if word in result.stdout + result.stderr + stored]
    assert side == "dest" or "invalid input syntax for type integer" in result.stderr


def test_a_query_with_other_rows_each_time_is_verified_against_those_that_were_compared(database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("sqlite"), table="draws", mode="append")
    pair.keys["from"] = "select random() as id"
    pair.dest.sql("create table draws (id integer primary key, seen int); create trigger see after insert on draws"
                  " begin update draws set seen = 1 where id = new.id; end")
    assert [pair.run().expect(0).writes for _ in range(2)] == [(1, 0, 0)] * 2
    assert pair.dest.rows("select seen from draws") == [(1,), (1,)]


def test_a_re_sync_has_a_transferable_for_each_chunk(database, dbsync):
    pair = Pair(dbsync, database("postgres"), database("postgres"), chunk={"size": 1000})
    pair.source.sql(f"{PEOPLE}; insert into people select i, 0, 'someone' from $series(12000); analyze people")
    pair.sync()
    pair.source.sql("update people set tenant = 1 where id % 3000 = 0")
    assert pair.is_remembered()
    job = pair.sync().job
    assert len(job["Items"]) == 13 and {item["Status"] for item in job["Items"]} == {"done"}
    assert (job["Progress"]["SourceCount"], job["Progress"]["Updated"]) == (12000, 4)


def test_a_second_source_for_a_partition_is_refused(database, dbsync):
    dest, contracts = database("postgres"), {}
    dest.sql(f"{PEOPLE} partition by list (id); create table first partition of people for values in (1);"
             "create table others partition of people default")
    for name, key in (("people", 2), ("first", 1), ("others", 3)):
        source = database("sqlite")
        source.sql(f"{PEOPLE}; insert into people values ({key}, 0, null)")
        contracts[name] = dbsync.contract(source, dest, name, table="people", destTable=name)
    dbsync("run", contracts["first"], contracts["others"]).expect(0)
    assert "fills the same rows" in dbsync("run", contracts["people"], contracts["others"]).expect(1).stderr
    assert dest.rows("select id from people") == [(2,)]


@pytest.mark.parametrize("engine", ["postgres", "mysql"])
def test_a_shard_deletes_a_parent_whose_children_are_in_other_shards(database, dbsync, engine):
    pair = Pair(dbsync, database(engine), database(engine))
    pair.both("create table shelves (id int primary key); insert into shelves values (1), (2), (3);"
              "create table books (id int primary key, shelf int,"
              " foreign key (shelf) references shelves (id) on delete cascade);"
              "insert into books select i, 1 + i % 3 from $series(99)")
    pair.dest.sql("create table loans (book int, foreign key (book) references books (id) on delete cascade);"
                  "insert into loans values (20)")
    pair.source.sql("delete from shelves where id = 1")
    for shard in ("0/2", "1/2"):
        pair.run("--shard", shard).expect(0)
    pair.assert_synced()
    pair.source.sql("delete from shelves where id = 3")
    assert "loans" in pair.run("--shard", "0/2").expect(1).job["Error"]


def test_a_second_source_does_not_overwrite_a_row_with_the_same_key(database, dbsync):
    dest, contracts = database("sqlite"), []
    for tenant in (1, 2):
        source = database("sqlite")
        source.sql(f"{PEOPLE}; insert into people values (1, {tenant}, null)")
        contracts.append(dbsync.contract(source, dest, f"shop{tenant}", where=f"tenant = {tenant}"))
    assert "would be overwritten" in dbsync("run", *contracts).expect(1).stderr
    assert dest.rows("select id, tenant from people") == [(1, 1)]
