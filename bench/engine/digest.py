"""Tells whether two databases hold the same rows, by sums that owe nothing to dbsync.

Every row counts, with its number and the amount that each edit changes. All columns count through an MD5 of evenly
spread rows, which are all rows of a small table.
"""

import contextlib
import hashlib
import operator
from collections.abc import Iterator, Mapping
from typing import Any

from bench.engine.shapes import Shape
from harness.databases import Database
from harness.dialect import translate

Digest = tuple[int, ...]

_HASHED_VALUES = 500_000
_HASH = {"postgres": "('x' || left(md5({}), 10))::bit(40)::bigint",
         "mysql": "cast(conv(left(md5({}), 10), 16, 10) as unsigned)",
         "sqlite": "from_hex(substr(md5({}), 1, 10))"}


@contextlib.contextmanager
def connect(database: Database) -> Iterator[Any]:
    """Gives SQLite the functions that the servers have."""
    with contextlib.closing(database.connect()) as connection:
        if database.engine == "sqlite":
            connection.create_function("md5", 1, lambda text: hashlib.md5(text.encode()).hexdigest())
            connection.create_function("from_hex", 1, lambda text: int(text, 16))
            connection.create_function("repeat", 2, operator.mul)
        yield connection


def _cells(shape: Shape, engine: str) -> dict[str, str]:
    return {column.name: translate(column.printed, engine).format(column.name) for column in shape.columns}


def _line(cells: list[str], engine: str) -> str:
    """SQL that spells out a row."""
    if engine == "sqlite":
        return " || ".join(f"coalesce('|' || ({cell}), '')" for cell in cells)
    # PostgreSQL takes at most 100 arguments.
    groups = (f"concat_ws('|', '', {', '.join(cells[start:start + 90])})" for start in range(0, len(cells), 90))
    return f"concat({', '.join(groups)})"


def digest(database: Database, shape: Shape, overrides: Mapping[str, str]) -> list[Digest]:
    """One for each table. `overrides` has SQL to read in the place of some columns."""
    cells = {**_cells(shape, database.engine), **overrides}
    row_hash = _HASH[database.engine].format(_line(list(cells.values()), database.engine))
    stride = shape.rows * len(cells) // _HASHED_VALUES | 1
    sums = f"count(*), sum(n * {cells['amount']} % 2147483647), sum(case when n % {stride} = 0 then {row_hash} end)"
    digests = []
    with connect(database) as connection:
        cursor = connection.cursor()
        for table in shape.tables:
            cursor.execute(f"select {sums} from {table}")
            digests.append(tuple(int(value or 0) for value in cursor.fetchall()[0]))
    return digests


def text_bytes(database: Database, shape: Shape) -> int:
    """About the size of the tables as text, from a sample of the first."""
    line = _line(list(_cells(shape, database.engine).values()), database.engine)
    sample = database.rows(f"select {line} from {shape.tables[0]} limit 100")
    return shape.rows * shape.table_count * sum(len(text.encode()) for (text,) in sample) // len(sample)


def index_count(database: Database) -> int:
    """How many primary keys and indexes it has."""
    count: int = database.value({
        "postgres": "select count(*) from pg_indexes where schemaname = 'public'",
        "mysql": "select count(distinct table_name, index_name) from information_schema.statistics"
                 " where table_schema = database()",
        "sqlite": "select count(*) from sqlite_schema s where type = 'index' and sql is not null"
                  " or exists (select 1 from pragma_table_info(s.name) where pk)"})
    return count
