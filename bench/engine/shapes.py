"""The tables that are synced, and the edits made to them between runs.

Every value is a function of the row's number `n`. Generated rows have even numbers, so that the odd ones that an edit
inserts fall between them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from harness.dialect import Script, translate

_PRIME = 2147483647


def _random(salt: int) -> str:
    """SQL for a number under 2^31 that looks random."""
    linear = f"((n * 1103515245 + {salt * 982451653 % _PRIME}) % {_PRIME})"
    return f"({linear} * {linear} % {_PRIME})"


def _hash(salt: str) -> str:
    return f"md5('{salt}' || n)"


def _days_after(start: str, days: str) -> Mapping[str, str]:
    return {"postgres": f"date '{start}' + ({days})::int", "mysql": f"date '{start}' + interval ({days}) day",
            "sqlite": f"date('{start}', ({days}) || ' days')"}


def _seconds_after(year: int) -> Mapping[str, str]:
    """The fraction has six digits, so that all engines print it alike."""
    start = f"{year}-01-01 00:00:00.123457"
    return {"postgres": f"timestamp '{start}' + n * interval '1 second'",
            "mysql": f"timestamp '{start}' + interval n second",
            "sqlite": f"datetime('{start}', n || ' seconds') || '.123457'"}


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    type: Script
    value: Script
    printed: Script = "{}"  # SQL that gives the same text on every engine, whichever type holds the value.


_WHOLE = {"postgres": "round({})::bigint", "mysql": "cast({} as signed)", "sqlite": "cast(round({}) as integer)"}


def _scaled(factor: int) -> Mapping[str, str]:
    return {engine: text.format(f"{{}} * {factor}") for engine, text in _WHOLE.items()}


_ID = Column("id", {"postgres mysql": "bigint", "sqlite": "integer"}, "n")
_COMMON = (Column("n", "bigint not null", "n"),
           Column("amount", "decimal(12,2) not null", f"{_random(1)} % 10000000 / 100.0", _scaled(100)))
_UPDATED = Column("updated", "$timestamp not null", _seconds_after(2020))
_MIXED = (
    *_COMMON,
    # Ten digits, as pt-table-sync rounds longer ones and would drop out of the race.
    Column("ratio", "double precision", f"(1000000000 + {_random(2)} % 1000000000) / 1e9", _scaled(2**52)),
    Column("active", "boolean not null", f"{_random(3)} % 3 > 0", {"postgres": "{}::int", "mysql sqlite": "{} + 0"}),
    Column("status", "varchar(16) not null", f"case {_random(4)} % 4 when 0 then 'new' when 1 then 'paid'"
           " when 2 then 'shipped' else 'returned' end"),
    Column("email", "varchar(80) not null", f"'User.' || substr({_hash('e')}, 1, 12) || '@example.com'"),
    Column("note", "text", f"case when {_random(5)} % 10 > 0 then 'Grüße, ' || {_hash('n')} end"),
    Column("day", "date not null", _days_after("2015-01-01", f"{_random(6)} % 3650")),
    _UPDATED)
_UUID = Column("id", {"postgres mysql": "uuid", "sqlite": "text"}, {
    "postgres": f"{_hash('k')}::uuid",
    "mysql sqlite": " || ".join(f"'{before}' || substr({_hash('k')}, {start}, {size})" for before, start, size in (
        ("", 1, 8), ("-", 9, 4), ("-4", 13, 3), ("-8", 16, 3), ("-", 19, 12)))})


@dataclass(frozen=True)
class Change:
    """The shares of a table's rows that an edit touches."""

    name: str
    updated: float = 0
    inserted: float = 0
    deleted: float = 0

    @property
    def share(self) -> float:
        return self.updated + self.inserted + self.deleted

    @property
    def is_sweeping(self) -> bool:
        """It leaves the table unfit for other cases."""
        return self.share > 0.5


@dataclass(frozen=True)
class Shape:
    """Tables that are alike."""

    name: str
    columns: tuple[Column, ...] = (_ID, *_MIXED)
    key: tuple[str, ...] = ("id",)
    indexes: tuple[str, ...] = ()
    rows: int = 500_000  # In each table.
    table_count: int = 1
    chained: bool = False  # Each table's `n` refers to the `id` of the table before it.
    stem: str = "t"  # Of the tables' names.

    @property
    def tables(self) -> list[str]:
        return [self.stem] if self.table_count == 1 else [f"{self.stem}{n:04}" for n in range(self.table_count)]

    def times(self, factor: float) -> "Shape":
        return replace(self, rows=max(10, round(self.rows * factor)))

    def create(self, engine: str, table: str) -> str:
        """PostgreSQL gets its key from `finish`, as that is faster."""
        parts = [f"{column.name} {translate(column.type, engine)}" for column in self.columns]
        return f"create table {table} ({', '.join(parts + ([] if engine == 'postgres' else self._rules(table)))})"

    def finish(self, engine: str, table: str) -> list[str]:
        rules = [f"alter table {table} add {rule}" for rule in self._rules(table) if engine == "postgres"]
        return rules + [f"create index {table}_{column} on {table} ({column})" for column in self.indexes]

    def generate(self, engine: str, rows: int) -> str:
        order = f"order by {', '.join(self.key)}" if engine == "mysql" and self.key else ""
        return ";\n".join(statement for table in self.tables for statement in (
            self.create(engine, table), f"insert into {table} {self._select(engine, rows, 0)} {order}",
            *self.finish(engine, table)))

    def edit(self, engine: str, rows: int, change: Change, number: int) -> str:
        """The `number`th edit; each one picks other rows."""
        def picks(share: float, salt: int) -> str:
            return f"where {_random(10 * number + salt)} < {round(share * _PRIME)}"

        assignments = "amount = round(amount * 100 + 100) / 100.0"  # SQLite adds floats, which may leave a residue.
        if _UPDATED in self.columns:
            assignments += f", updated = {translate(_seconds_after(2040 + 2 * number), engine)}"
        insert, skip_known = ("insert ignore", "") if engine == "mysql" else ("insert", "on conflict do nothing")
        statements = {
            f"delete from {{}} {picks(change.deleted, 7)}": change.deleted,
            f"update {{}} set {assignments} {picks(change.updated, 8)}": change.updated,
            f"{insert} into {{}} {self._select(engine, rows, 1)} {picks(change.inserted, 9)} {skip_known}":
                change.inserted}
        return ";\n".join(statement.format(table) for statement, share in statements.items() if share
                          for table in self.tables[::-1 if statement.startswith("delete") else 1])

    def _rules(self, table: str) -> list[str]:
        rules = [f"primary key ({', '.join(self.key)})"] if self.key else []
        if self.chained and (position := self.tables.index(table)):
            rules.append(f"foreign key (n) references {self.tables[position - 1]} (id)")
        return rules

    def _select(self, engine: str, rows: int, odd: int) -> str:
        values = ", ".join(f"{translate(column.value, engine)} as {column.name}" for column in self.columns)
        return f"select {values} from (select 2 * i - {odd} as n from $series({rows})) numbers"


def _keyed(name: str, *key: Column) -> Shape:
    return Shape(name, (*key, *_MIXED), tuple(column.name for column in key))


def _filler(number: int) -> Column:
    if number % 3:
        return Column(f"c{number}", "int", f"n * {number * 7919} % 1000003")
    return Column(f"c{number}", "varchar(12)", f"'v' || (n * {number * 7919} % 1000003)")


MIXED = Shape("mixed")
NARROW = Shape("narrow", (_ID, *_COMMON))
WIDE = Shape("300 columns", (_ID, *_COMMON, *map(_filler, range(297))), rows=25_000)
LARGE_VALUES = Shape("1 MB values", (_ID, *_COMMON, Column("body", "$text", f"repeat({_hash('b')}, 32768)")), rows=100)
UUID_KEY = _keyed("uuid key", _UUID)
TEXT_KEY = _keyed("text key", Column("id", "varchar(40)", f"'sku-' || substr({_hash('k')}, 1, 20)"))
COMPOSITE_KEY = _keyed("composite key", Column("tenant", "int", f"{_random(7)} % 100"), replace(_ID, type="bigint"))
SKEWED_KEY = _keyed("skewed key", replace(_ID, value="case when n % 200 < 2 then n * 1000000007 else n end"))
NO_KEY = Shape("no key", key=())
INDEXED = Shape("five indexes", indexes=("amount", "status", "email", "day", "updated"), rows=250_000)
CURSOR_INDEX = Shape("narrow, indexed time", (_ID, *_COMMON, _UPDATED), indexes=("updated",), rows=2_000_000)
FOREIGN_KEYS = Shape("foreign keys", indexes=("n",), rows=100_000, table_count=3, chained=True)
TEN_ROWS = Shape("tiny", rows=10)
MANY_TABLES = Shape("1,000 tables", rows=100, table_count=1000)

QUIET = Change("0% changed, quiet")
NO_CHANGE = Change("0% changed")  # Other tables were written since the last run, so the servers prove nothing.
FEW_CHANGED = Change("0.1% changed", 0.0006, 0.0002, 0.0002)
MANY_CHANGED = Change("10% changed", 0.06, 0.02, 0.02)
ALL_CHANGED = Change("100% changed", updated=1)
MASS_DELETE = Change("90% deleted", deleted=0.9)
