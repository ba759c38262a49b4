"""Two tables of accounts whose balances add up to the same total in every consistent state."""

import contextlib
import itertools
import threading
from typing import Any

from harness.databases import Database
from harness.pair import Pair
from harness.program import Dbsync, Result
from harness.servers import Row

ACCOUNTS = 3000
TOTAL = 2 * ACCOUNTS * 100
TOTAL_QUERY = "select (select sum(balance) from accounts) + (select sum(balance) from savings)"

_TABLES = ("accounts", "savings")
_OPENING = f"""
    create table accounts (id int primary key, balance int not null, note varchar(40));
    create table savings (id int primary key, balance int not null, note varchar(40), owner int,
                          foreign key (owner) references accounts (id));
    create index by_note on accounts (note);
    insert into accounts select i, 100, 'the account with number ' || i from $series({ACCOUNTS});
    insert into savings select id, balance, note, id from accounts"""
_BUSINESS = f"""
    update accounts set balance = balance - 7 where id % 9 = 0;
    update savings set balance = balance + 7 where id % 9 = 0;
    delete from savings where id > {ACCOUNTS} - 2; delete from accounts where id > {ACCOUNTS} - 2;
    insert into accounts values (0, 200, 'new'); insert into savings values (0, 200, 'new', 0)"""


def transfers(database: Database, stop: threading.Event) -> int:
    """Moves money from one table to the other until `stop` is set. Returns how often."""
    with contextlib.closing(database.connect()) as connection:
        for count in itertools.count(1):
            for statement in ("begin", f"update accounts set balance = balance - 1 where id = {count * 7 % 2900 + 1}",
                              f"update savings set balance = balance + 1 where id = {count * 991 % 2900 + 1}",
                              "commit"):
                connection.cursor().execute(statement)
            if stop.wait(0.002):
                break
    return count


def _state(database: Database) -> dict[str, list[Row]]:
    present = database.tables()
    return {table: database.rows(f"select id, balance, note from {table} order by id")
            for table in _TABLES if table in present}


class Bank(Pair):
    """The next run has rows to insert, update and delete, or with `is_first_load`, tables to create."""

    def __init__(self, dbsync: Dbsync, source: Database, dest: Database, is_first_load: bool, **keys: Any) -> None:
        super().__init__(dbsync, source, dest, **keys)
        self.relays = {side: self.relay(side) for side in ("source", "dest") if getattr(self, side).engine != "sqlite"}
        self.source_moves = False
        self.writes = (2 * ACCOUNTS - 2, 0, 0) if is_first_load else (2, 2 * ((ACCOUNTS - 2) // 9), 4)
        source.sql(_OPENING)
        for table in _TABLES:
            source.analyze(table)
        if not is_first_load:
            self.run().expect(0)
        source.sql(_BUSINESS)
        self._before, self._after = _state(dest), _state(source)

    def check_outcome(self, result: Result, rival: bool = False) -> None:
        """However the run ended, the destination is whole. A `rival` run may be writing at this moment."""
        if result.status and rival:
            assert result.status == 1 and result.job["Error"], result
        elif self.source_moves:
            assert self.dest.value(TOTAL_QUERY) == TOTAL, "the tables are not from one snapshot"
        elif result.status == 0:
            assert _state(self.dest) == self._after, "the run said done, but the rows are wrong"
        elif self._before:
            assert _state(self.dest) in (self._before, self._after), f"half a sync was left: {result.stderr}"
        else:
            assert all(rows == self._after[table] for table, rows in _state(self.dest).items()), "half a table shows"
