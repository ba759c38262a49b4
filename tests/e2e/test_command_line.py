"""What the commands print, and their exit statuses."""

import csv
import io
import json
import os
import pty
import re
import signal
import subprocess

import pytest

from harness.program import BINARY
from harness.service import Service
from harness.waiting import wait_until


@pytest.fixture
def sides(database):
    """A source and a destination that differ by an insert, an update and a delete."""
    source, dest = database("sqlite"), database("sqlite")
    table = "create table t (id int primary key, name text, n int); insert into t values "
    source.sql(table + "(1, 'same', 0), (2, '=1+1', 0), (3, 'a,\"b\"\nc', null)")
    dest.sql(table + "(1, 'same', 0), (2, 'old', 0), (4, 'gone', 0)")
    return source, dest


@pytest.fixture
def blocked(database, dbsync):
    """A contract whose run waits for a lock on the source, and the connection that holds the lock."""
    source = database("postgres")
    source.sql("create table t (id int primary key); insert into t values (1)")
    holder = source.connect()
    holder.cursor().execute("begin; lock table t")
    yield dbsync.contract(source, database("sqlite")), holder
    holder.close()


def test_run_ends_with_a_line_for_each_table(dbsync, sides):
    source, dest = sides
    source.sql("create table u (id int primary key)")
    output = dbsync("run", "--from", source.url(), "--to", dest.url()).expect(0).stdout
    assert [line.split() for line in output.splitlines()[1:3]] == [["t", *"33111"], ["u", *"00000"]]
    assert dest.contents() == source.contents()


def test_run_takes_tables_and_relative_paths(dbsync, sides):
    source, dest = sides
    source.sql("create table other (id int primary key)")
    result = dbsync("run", "-q", "--from", f"sqlite:{source.path.name}", "--to", f"sqlite:{dest.path.name}", "t")
    assert result.expect(0).stdout + result.stderr == ""
    assert dest.contents() == {"t": source.contents()["t"]}


def test_connections_have_the_names_that_serve_gives_them(dbsync, sides):
    names = dbsync.folder / "connections.yaml"
    names.write_text(f"shop: {sides[0].url()}\nreplica: ${{REPLICA}}\n")
    dbsync.environment["REPLICA"] = sides[1].url()
    assert dbsync.sync(dbsync.contract("shop", "replica"), "--connections", names).writes == (1, 1, 1)
    dbsync("diff", "--connections", names, "--from", "shop", "--to", "replica").expect(0)


def test_a_failed_job_does_not_stop_the_next(dbsync, sides):
    result = dbsync("run", "--json", dbsync.contract(*sides, "bad", table="absent"), dbsync.contract(*sides, "good"))
    jobs = json.loads(result.expect(1).stdout)["Jobs"]
    assert [(job["ID"], job["Status"]) for job in jobs] == [("bad", "error"), ("good", "done")]
    assert re.search("^error: bad: .*absent", result.stderr, re.MULTILINE)


def test_a_bad_contract_stops_all_before_any_runs(dbsync, sides):
    before = sides[1].contents()
    result = dbsync("run", dbsync.contract(*sides, "good"), dbsync.contract(*sides, "bad", mod="upsert")).expect(2)
    assert "bad.json:4: unknown key 'mod'; did you mean 'mode'?" in result.stderr
    assert sides[1].contents() == before


@pytest.mark.parametrize("arguments, cause", [
    ("", "command is required"),
    ("run", "no contract is given"),
    ("run absent.yaml", "cannot read absent.yaml"),
    ("diff .", "Is a directory"),
    ("run --from sqlite:a", "--to"),
    ("run --from a.db --to sqlite:b", "--from: this is not a database URL"),
    ("run --shard 4/4 a.yaml", "0/4 to 3/4"),
    ("run --threads 0 a.yaml", "--threads"),
    ("diff --json --format csv a.yaml", "standard output"),
    ("run postgres://app:secret@db/a sqlite:b", "--from URL"),
    ("run --form=postgres://app:secret@db/a", "--from"),
    ("init", "--from"),
])
def test_bad_usage_names_its_cause(dbsync, arguments, cause):
    result = dbsync(*arguments.split()).expect(2)
    assert cause in result.stderr and "secret" not in result.stderr


def test_diff_shows_rows_and_exits_as_diff_does(dbsync, sides):
    contract, before = dbsync.contract(*sides), sides[1].contents()
    assert {"update t id = 2: name 'old' -> '=1+1'", "insert t id = 3: name 'a,\"b\"\\nc', n NULL",
            "delete t id = 4: name 'gone', n 0"} < set(dbsync("diff", contract).expect(1).stdout.splitlines())
    assert dbsync("diff", "--show", "1", contract).stdout.count(" id = ") == 1
    assert sides[1].contents() == before
    dbsync.sync(contract)
    assert "no differences" in dbsync("diff", contract).expect(0).stdout
    dbsync("diff", dbsync.contract(*sides, table="absent")).expect(2)


def test_diff_streams_the_same_rows_as_jsonl_and_csv(dbsync, sides):
    contract = dbsync.contract(*sides)
    expected = [
        {"Table": "t", "Change": "delete", "Key": {"id": "4"}, "Old": {"name": "gone", "n": "0"}, "New": {}},
        {"Table": "t", "Change": "insert", "Key": {"id": "3"}, "Old": {}, "New": {"name": 'a,"b"\nc', "n": None}},
        {"Table": "t", "Change": "update", "Key": {"id": "2"}, "Old": {"name": "old"}, "New": {"name": "=1+1"}},
    ]
    lines = map(json.loads, dbsync("diff", "--format", "jsonl", contract).expect(1).stdout.splitlines())
    records = csv.DictReader(io.StringIO(dbsync("diff", "--format", "csv", contract).expect(1).stdout))
    decoded = ({**row, **{name: json.loads(row[name]) for name in ("Key", "Old", "New")}} for row in records)
    for rows in (lines, decoded):
        assert sorted(rows, key=lambda row: row["Change"]) == expected


def test_diff_streams_every_row_and_reports_a_closed_pipe(dbsync, database):
    source = database("sqlite")
    source.sql("create table t (id int primary key); insert into t select i from $series(20000)")
    arguments = ["diff", "--format", "jsonl", dbsync.contract(source, database("sqlite"), chunk={"size": 1000})]
    assert len(set(dbsync(*arguments).expect(1).stdout.splitlines())) == 20000

    with subprocess.Popen([BINARY, *arguments], env=dbsync.environment, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"cannot write to standard output" in process.stderr.read()
    assert process.returncode == 2


def test_diff_shows_no_masked_value(dbsync, sides):
    contract = dbsync.contract(*sides, mask={"name": "hash"})
    for form in ("text", "csv", "jsonl"):
        result = dbsync("diff", "--format", form, contract, DBSYNC_MASK_KEY="k" * 32).expect(1)
        assert "update" in result.stdout
        assert not re.search(r"same|old|gone|1\+1", result.stdout + result.stderr)


def test_check_prints_the_plan_and_changes_nothing(dbsync, sides):
    source, dest = sides
    source.sql("alter table t add extra text; create table u (id int primary key)")
    contract, before = dbsync.contract(source, dest, schedule={"once": "2097-01-01T00:00:00"}), dest.contents()
    output = dbsync("check", contract).expect(0).stdout
    for pattern in ("due +2097-01-01T00:00:00", "key +id", r"extra .*\(will be added\)", r"u \(will be created\)"):
        assert re.search(pattern, output)
    plan = dbsync("check", "--json", contract).job
    assert {table["Source"]: table["Created"] for table in plan["Tables"]} == {"t": False, "u": True}
    assert dest.contents() == before


def test_check_offline_does_not_connect(dbsync):
    contract = dbsync.contract("sqlite:absent.db", "sqlite:new.db")
    dbsync("check", "--offline", contract).expect(0)
    assert "absent.db" in dbsync("check", contract).expect(1).stderr
    assert not list(dbsync.folder.glob("absent.db*")) + list(dbsync.folder.glob("new.db*"))


def test_init_drafts_a_contract_that_runs_and_holds_no_password(dbsync, database):
    source, dest = database("postgres"), database("sqlite")
    for name in ("null", "a: b #c", "${HOME}", "two\nlines", "no"):
        source.sql(f'create table "{name}" ("x\ny: z" int primary key); insert into "{name}" values (1)')
    url, path = source.url().replace("@", ":secret@"), dbsync.folder / "draft.yaml"
    arguments = ("init", "--from", url, "--to", dest.url(), "--output", path)
    dbsync(*arguments).expect(0)
    assert "secret" not in path.read_text() and not dest.tables()

    assert "File exists" in dbsync(*arguments).expect(1).stderr
    assert dbsync("run", "--json", path, SOURCE_URL=url).expect(0).writes == (5, 0, 0)


def test_init_drafts_the_rules_that_the_rows_call_for(dbsync, database):
    source, dest = database("mysql"), database("postgres")
    source.sql("create table t (id bigint unsigned auto_increment primary key, paid tinyint(1), size enum('s', 'l'),"
               " seen date not null); insert into t values (1, 1, 'l', '0000-00-00');"
               "create table u (id int primary key, level tinyint(1), at date not null);"
               " insert into u values (1, 5, '2020-01-02')")
    path = dbsync.folder / "draft.yaml"
    dbsync("init", "--from", source.url(), "--to", dest.url(), "--output", path).expect(0)
    assert "# tinyint(1): boolean does not fit u.level" in path.read_text()

    assert dbsync("run", "--json", path).expect(0).writes == (2, 0, 0)
    assert dest.rows("select pg_typeof(id)::text, pg_typeof(paid)::text, pg_typeof(size)::text, seen from t") == [
        ("bigint", "smallint", "t_size", None)]
    assert dest.rows("select is_nullable from information_schema.columns where column_name = 'at'") == [("NO",)]


def test_dest_schema_is_created_and_keeps_tables_apart(dbsync, database):
    source, dest = database("sqlite"), database("postgres")
    source.sql('create table "OrderLine" (id int primary key); insert into "OrderLine" values (1)')
    dest.sql("create table order_line (id int primary key); insert into order_line values (9)")
    contract = dbsync.contract(source, dest, destSchema="shop", names="snake")
    assert [dbsync.sync(contract).writes for _ in range(2)] == [(1, 0, 0), (0, 0, 0)]
    assert dest.rows("select s.id, p.id from shop.order_line s, public.order_line p") == [(1, 9)]

    moved = dbsync("run", dbsync.contract(source, dest, destSchema="store", names="snake")).expect(1)
    assert "shop.order_line, which would go stale" in moved.stderr
    assert "has no schemas" in dbsync("run", dbsync.contract(dest, source, destSchema="shop")).expect(1).stderr


def test_demo_syncs_and_leaves_nothing(dbsync):
    output = dbsync("demo").expect(0).stdout
    assert re.findall(r"^replica: (.*) \(", output, re.MULTILINE) == [
        "202,000 rows changed", "3 rows differ", "3 rows changed", "already in sync"]
    assert not list(dbsync.spill.iterdir()) and not dbsync.store.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_job(dbsync, blocked, number):
    running = dbsync.start("run", "--json", blocked[0])
    wait_until(lambda: "rows/s\n" in running.stderr.read_text(), "a line of progress")
    running.process.send_signal(number)
    result = running.wait().expect(1)
    assert result.job["Status"] == "cancelled"
    assert "\x1b" not in result.stderr


def test_a_terminal_gets_a_bar(dbsync, blocked):
    contract, holder = blocked
    screen, terminal = pty.openpty()
    with subprocess.Popen([BINARY, "run", contract], env={**dbsync.environment, "TERM": "xterm"},
                          stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 4096).decode()
        holder.close()
    os.close(screen)
    assert re.match(r"\r\x1b\[Kcontract  \[[# ]{20}\] +\d+%", shown)
    assert process.returncode == 0


def test_jobs_shows_an_error_s_advice_and_warns_of_a_broken_file(dbsync, sides):
    folder = dbsync.folder / "scheduled"
    folder.mkdir()
    dbsync.contract(*sides, "scheduled/good", table="absent", schedule={"every": "1h"})
    dbsync.contract(*sides, "scheduled/bad", maxDelete=1)
    service = Service.serve(dbsync, "--contracts", folder)
    wait_until(lambda: "error" in dbsync("jobs", "--server", service.url).stdout, "the run to fail")
    result = dbsync("jobs", "--server", service.url).expect(0)
    assert "good: the source has no table absent\n  Check the name" in result.stdout
    assert "bad.json" in result.stderr and "maxDeletes" in result.stderr


def test_diff_tells_a_masked_old_value_from_null(dbsync, sides):
    sides[1].sql("update t set name = null where id = 1")
    output = dbsync("diff", dbsync.contract(*sides, mask={"name": {"value": "x"}})).expect(1).stdout
    assert "id = 1: name NULL -> 'x'" in output and "id = 2: name '(masked)' -> 'x'" in output
    assert "id = 4: name '(masked)'" in output and "old" not in output and "gone" not in output
