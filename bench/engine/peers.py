"""Other ways to copy the same tables, as shell scripts. Each ends with keys and indexes in place."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from bench.engine.shapes import Shape
from harness.databases import Database, SqliteDatabase
from harness.dialect import translate


@dataclass(frozen=True)
class Side:
    database: Database
    port: int

    @property
    def url(self) -> str:
        if isinstance(self.database, SqliteDatabase):
            return f"sqlite://{self.database.path}"
        return self.database.url(port=self.port)

    @property
    def login(self) -> str:
        return f"--host=127.0.0.1 --port={self.port} --user=root"

    def psql(self, *commands: str) -> str:
        return shlex.join(["psql", "-Xq1", "-vON_ERROR_STOP=1", self.url, *(f"-c{command}" for command in commands)])

    def mariadb(self, *statements: str) -> str:
        script = shlex.quote(f"--execute={';'.join(statements)}") if statements else ""
        return (f"mariadb --no-defaults {self.login} --default-character-set=utf8mb4 --local-infile"
                f" --max-allowed-packet=1G {self.database.name} {script}")


Recipe = Callable[[Side, Side, Shape], str]


@dataclass(frozen=True)
class Peer:
    name: str
    script: Recipe
    prepare: Recipe | None = None  # Not timed.
    is_floor: bool = False  # The destination loads a ready file; the source is on its own engine.
    is_incremental: bool = False  # It is given a copy that differs by the case's change.


def _each(shape: Shape, line: Callable[[str], str]) -> str:
    return "\n".join(map(line, shape.tables))


def _copy_in(dest: Side, shape: Shape, table: str) -> str:
    return dest.psql(shape.create("postgres", table), f"copy {table} from stdin (format binary, freeze)",
                     *shape.finish("postgres", table))


def _copy_out(source: Side, table: str) -> str:
    return source.psql(f"copy {table} to stdout (format binary)")


def _load_data(dest: Side, shape: Shape, table: str, file: str) -> str:
    return dest.mariadb(shape.create("mysql", table), f"load data local infile '{file}' into table {table}",
                        *shape.finish("mysql", table))


def _text_pipe(source: Side, dest: Side, shape: Shape) -> str:
    cells = ", ".join(column.name + "::int" * translate(column.type, "postgres").startswith("boolean")
                      for column in shape.columns)
    return _each(shape, lambda table: source.psql(f"copy (select {cells} from {table}) to stdout") + " | "
                 + _load_data(dest, shape, table, "/dev/stdin"))


def _export_text(source: Side, _: Side, shape: Shape) -> str:
    return _each(shape, lambda table: source.mariadb(f"select * from {table}")
                 + f" --batch --quick --skip-column-names | sed 's/\\tNULL\\t/\\t\\\\N\\t/' > {table}.tsv")


def _load_text(_: Side, dest: Side, shape: Shape) -> str:
    return _each(shape, lambda table: _load_data(dest, shape, table, f"{table}.tsv"))


def _attach(source: Side, dest: Side, shape: Shape) -> str:
    source_file, dest_file = (side.url.removeprefix("sqlite://") for side in (source, dest))
    statements = [statement for table in shape.tables for statement in (
        shape.create("sqlite", table), f"insert into main.{table} select * from source.{table}",
        *shape.finish("sqlite", table))]
    return (f"sqlite3 -bail {shlex.quote(dest_file)} <<'END'\nattach '{source_file}' as source; begin;\n"
            + ";\n".join(statements) + ";\ncommit;\nEND")


def _pgloader(source: Side, dest: Side, _: Shape) -> str:
    command = f"load database from {source.url} into {dest.url} with on error stop cast type datetime to timestamp"
    if source.database.engine == "mysql":
        command += f" alter schema '{source.database.name}' rename to 'public'"
    else:
        command += ", type decimal to numeric keep typemod using float-to-string"
    return f"echo {shlex.quote(command + ';')} > copy.load; pgloader --root-dir \"$PWD/pgloader\" copy.load"


def _pt_table_sync(source: Side, dest: Side, shape: Shape) -> str:
    def line(table: str) -> str:
        sides = (f"h=127.0.0.1,P={side.port},u=root,A=utf8mb4,D={side.database.name},t={table}"
                 for side in (source, dest))
        return f"pt-table-sync --execute --no-version-check {' '.join(sides)} || [ $? = 2 ]"  # 2 means "differed".

    return _each(shape, line)


PSQL_PIPE = Peer("psql pipe", lambda source, dest, shape: _each(
    shape, lambda table: f"{_copy_out(source, table)} | {_copy_in(dest, shape, table)}"))
PG_DUMP = Peer("pg_dump pipe", lambda source, dest, _: f"pg_dump {source.url} | {dest.psql()} -f-")
PGCOPYDB = Peer("pgcopydb", lambda source, dest, _:
                f"pgcopydb clone --dir \"$PWD/pgcopydb\" --source {source.url} --target {dest.url}")
PGLOADER = Peer("pgloader", _pgloader)
TEXT_PIPE = Peer("psql to LOAD DATA", _text_pipe)
MYSQLDUMP = Peer("mysqldump pipe", lambda source, dest, _: f"mariadb-dump --no-defaults {source.login}"
                 f" --single-transaction --max-allowed-packet=1G {source.database.name} | {dest.mariadb()}")
MYDUMPER = Peer("mydumper", lambda source, dest, _: f"mydumper {source.login} -B {source.database.name} -o dump\n"
                f"myloader {dest.login} -B {dest.database.name} -d dump")
PT_TABLE_SYNC = Peer("pt-table-sync", _pt_table_sync, is_incremental=True,
                     prepare=lambda *job: f"{_export_text(*job)}\n{_load_text(*job)}")

FLOORS = {
    "postgres": Peer("COPY of a file", is_floor=True,
                     prepare=lambda source, _, shape: _each(shape, lambda t: f"{_copy_out(source, t)} > {t}.copy"),
                     script=lambda _, dest, shape: _each(shape, lambda t: f"{_copy_in(dest, shape, t)} < {t}.copy")),
    "mysql": Peer("LOAD DATA of a file", _load_text, prepare=_export_text, is_floor=True),
    "sqlite": Peer("INSERT from an attached file", _attach, is_floor=True),
}
