"""Tells whether two databases hold the same rows, by an MD5 of each row that owes nothing to dbsync."""

import contextlib
import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from bench.engine.shapes import Shape
from harness.databases import Database
from harness.dialect import translate

_HEX_DIGITS = 15
_HASH = {"postgres": f"('x' || left(md5(line), {_HEX_DIGITS}))::bit({4 * _HEX_DIGITS})::bigint",
         "mysql": f"cast(conv(left(md5(line), {_HEX_DIGITS}), 16, 10) as unsigned)"}


class Digest(NamedTuple):
    rows: int
    hash_sum: int


def _lines(shape: Shape, engine: str, table: str, overrides: Mapping[str, str]) -> str:
    """A query whose one column, `line`, spells out each row."""
    cells = [overrides.get(column.name) or translate(column.printed, engine).format(column.name)
             for column in shape.columns]
    if engine == "sqlite":
        line = " || ".join(f"coalesce('|' || ({cell}), '')" for cell in cells)
    else:  # PostgreSQL takes at most 100 arguments.
        groups = (f"concat_ws('|', '', {', '.join(cells[start:start + 90])})" for start in range(0, len(cells), 90))
        line = f"concat({', '.join(groups)})"
    return f"select {line} as line from {table}"


def _table_digest(database: Database, lines: str) -> Digest:
    if database.engine != "sqlite":
        ((rows, total),) = database.rows(f"select count(*), sum({_HASH[database.engine]}) from ({lines}) spelled")
        return Digest(rows, int(total or 0))
    rows = total = 0
    with contextlib.closing(database.connect()) as connection:
        connection.text_factory = bytes
        for rows, (line,) in enumerate(connection.execute(lines), 1):
            total += int(hashlib.md5(line).hexdigest()[:_HEX_DIGITS], 16)
    return Digest(rows, total)


def digest(database: Database, shape: Shape, overrides: Mapping[str, str]) -> list[Digest]:
    """One for each table. `overrides` has SQL to read in the place of some columns."""
    return [_table_digest(database, _lines(shape, database.engine, table, overrides)) for table in shape.tables]


def text_bytes(database: Database, shape: Shape) -> int:
    """About the size of the tables as text, from a sample of the first."""
    table = shape.tables[0]
    sample = database.rows(f"{_lines(shape, database.engine, table, {})} limit 100")
    rows: int = database.value(f"select count(*) from {table}") * shape.table_count
    return rows * sum(len(line.encode()) for (line,) in sample) // len(sample)
