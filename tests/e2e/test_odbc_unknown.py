"""A product that dbsync knows nothing of: Debian's Virtuoso."""

import subprocess
from pathlib import Path

import pytest

from harness.pair import Pair
from harness.servers import free_port
from harness.waiting import wait_until

SETTINGS = """[Database]
DatabaseFile = virtuoso.db
TransactionFile = virtuoso.trx
[TempDatabase]
DatabaseFile = temp.db
TransactionFile = temp.trx
[Parameters]
ServerPort = 127.0.0.1:{}
DisableUnixSocket = 1
LiteMode = 1
"""


class Virtuoso:
    def __init__(self, port):
        driver = next(Path("/usr/lib").glob("*/odbc/virtodbc_r.so"))
        self.address = f"127.0.0.1:{port}"
        self.url = f"odbc:Driver={driver};Host={self.address};UID=dba;PWD=dba"

    def sql(self, statement):
        """What the product's own client prints."""
        done = subprocess.run(["isql-vt", self.address, "dba", "dba", "VERBOSE=OFF", "BANNER=OFF", f"EXEC={statement}"],
                              capture_output=True, text=True, check=True)
        assert "*** Error" not in done.stdout + done.stderr, done.stdout + done.stderr
        return done.stdout.split()


@pytest.fixture(scope="module")
def virtuoso(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("virtuoso"), free_port()
    (folder / "virtuoso.ini").write_text(SETTINGS.format(port))
    with (folder / "out").open("w") as log, subprocess.Popen(["virtuoso-t", "+foreground"], cwd=folder, stdout=log,
                                                             stderr=log) as server:
        try:
            wait_until(lambda: "Server online" in (folder / "out").read_text(), "Virtuoso to start", seconds=120)
            yield Virtuoso(port)
        finally:
            server.kill()


@pytest.fixture
def pair(virtuoso, database, dbsync):
    """From PostgreSQL into Virtuoso."""
    made = Pair(dbsync, database("postgres"), database("postgres"))
    made.dest_url = virtuoso.url
    return made


def test_a_first_load_and_a_second_sync_keep_every_value(virtuoso, pair):
    columns = """(id int primary key, big bigint, price numeric(9, 2), wide float8, narrow real,
        name varchar(20) unique, story text, day date, moment timestamp, flag boolean, data bytea, clock time)"""
    pair.source.sql(f"""create table kinds {columns}; insert into kinds (id) values (0);
        insert into kinds select i, 9223372036854775807 - i, i / 2.0, i / 3.0::float8 + 0.1, i / 7.0, 'ß東🦀' || i,
          repeat('é', i::int * 20), date '2020-01-01' + i::int,
          timestamp '2020-01-02 03:04:05.123456' + i * interval '1 s', i % 2 = 0,
          decode('00ff' || repeat('41', i::int), 'hex'), '01:02:03.456789' from $series(300)""")
    assert pair.run().expect(0).writes == (301, 0, 0)
    pair.assert_idle()
    pair.source.sql("delete from kinds where id < 3;"
                    " update kinds set wide = 0.1::float8 + 0.2, story = 'x' where id = 9;"
                    " insert into kinds (id) values (999); alter table kinds add more int")
    assert pair.run().expect(0).writes == (1, 1, 3)
    pair.assert_idle()
    assert virtuoso.sql('select count(*), max("id") from "kinds"') == ["299", "999"]
    assert not virtuoso.sql("select KEY_TABLE from SYS_KEYS where KEY_TABLE like '%dbsync_work%'")

    back = Pair(pair.dbsync, pair.source, pair.dest, table="kinds")
    back.source_url = virtuoso.url
    back.dest.sql(f"create table kinds {columns}; alter table kinds add more int")
    assert back.settle().writes == (299, 0, 0)


def test_foreign_keys_are_made_and_their_cascades_are_followed(virtuoso, pair):
    pair.source.sql("""create table parent (code text primary key); insert into parent values ('a'), ('b');
        create table child (id int primary key, code text references parent on delete cascade);
        insert into child values (1, 'a'), (2, 'b')""")
    assert pair.run().expect(0).writes == (4, 0, 0)
    pair.source.sql("delete from parent where code = 'a'")
    pair.keys = {"table": "parent"}
    assert "child" in pair.run().expect(1).job["Error"]
    assert virtuoso.sql('select count(*) from "child"') == ["2"]
    pair.keys = {}
    assert pair.run().expect(0).writes == (0, 0, 2)
