"""Runs whose destination, spill folder or store is on a file system that is really full."""

import contextlib
import tempfile
from pathlib import Path

import pytest

from harness.databases import ServerDatabase, SqliteDatabase
from harness.pair import Pair
from harness.servers import Mysql, Postgres
from harness.service import Service
from harness.small_disk import SmallDisk

CREATE = "create table t (id int primary key, v $text)"
FILL = "insert into t select i, i || $repeat('x', 1500) from $series(20000)"
SOME_ROOM = 1 << 20


@pytest.fixture
def disk():
    with contextlib.ExitStack() as stack:
        try:
            yield stack.enter_context(SmallDisk(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        except PermissionError:
            pytest.skip("needs the right to mount: see docs/testing.md")


@pytest.fixture(params=["postgres", "mysql", "sqlite", "odbc-sqlite"])
def cramped(request, disk):
    """A database on that disk."""
    if request.param.endswith("sqlite"):
        yield SqliteDatabase(disk.folder, odbc=request.param != "sqlite")
        return
    with (Postgres if request.param == "postgres" else Mysql)(home=disk.folder / "server") as server:
        yield ServerDatabase(server)


def test_a_full_destination_fails_the_run_and_keeps_its_rows(disk, cramped, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), cramped)
    pair.source.sql(f"{CREATE}; {FILL}")
    for edit in ("", "update t set v = 'y' || v; insert into t select -id, v from t"):
        pair.source.sql(edit)
        before = cramped.contents().get("t")
        with disk.full(but_bytes=SOME_ROOM):
            job = pair.run().expect(1).job
        if isinstance(cramped, ServerDatabase):
            cramped.server.restart(crash=True)  # It may have died of it.
        assert job["Status"] == "error" and cramped.contents().get("t") == before, job["Error"]
        pair.sync()


def test_a_full_spill_folder_fails_the_run_with_advice(disk, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("sqlite"))
    pair.both(CREATE)
    pair.source.sql(FILL)
    pair.environment["TMPDIR"] = str(disk.folder)
    with disk.full(but_bytes=SOME_ROOM):
        pair.fails("No space left", "TMPDIR")
    assert not list(disk.folder.iterdir())
    pair.sync()


def test_a_full_store_costs_a_command_a_warning_and_no_rows(disk, database, dbsync):
    pair = Pair(dbsync, database("sqlite"), database("sqlite"))
    pair.source.sql(f"{CREATE}; {FILL}")
    pair.environment["DBSYNC_STORE"] = f"sqlite:{disk.folder}/store.db"
    pair.sync()
    pair.source.sql("update t set v = 'one' where id = 1")
    with disk.full():
        assert pair.sync().stderr.count("warning") == 1
    pair.source.sql("update t set v = id || $repeat('x', 1500) where id = 1")
    result = pair.sync()
    assert result.writes == (0, 1, 0) and "warning" not in result.stderr


def test_a_server_whose_store_is_full_writes_nothing_until_there_is_room(disk, database, dbsync):
    source, dest = database("sqlite"), database("sqlite")
    source.sql(f"{CREATE}; insert into t values (1, 'a')")
    service = Service.serve(dbsync, "--store", f"sqlite:{disk.folder}/store.db")
    contract = {"id": "a", "source": source.url(), "dest": dest.url(), "table": "t"}
    with disk.full():
        answer = service.request("POST", "/v1/api/sync", contract)
    assert answer.status >= 500 and "full" in answer.json["Error"] and not dest.tables()
    assert service.api("POST", "sync", contract)["Inserted"] == 1
