"""Other ways to copy the same tables, as shell scripts. Each ends with keys and indexes in place."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace

from bench.engine.shapes import Change, Shape
from harness.databases import Database, SqliteDatabase
from harness.dialect import translate


@dataclass(frozen=True)
class Side:
    """A database, and commands for its engine's own client. Text has tabs between values, and NULL as a word."""

    database: Database
    port: int

    @property
    def engine(self) -> str:
        return self.database.engine

    @property
    def url(self) -> str:
        if isinstance(self.database, SqliteDatabase):
            return f"sqlite://{self.database.path}"
        return self.database.url(port=self.port)

    @property
    def path(self) -> str:
        return self.url.removeprefix("sqlite://")

    @property
    def login(self) -> str:
        return f"--host=127.0.0.1 --port={self.port} --user=root"

    def client(self, *statements: str) -> str:
        """With no statements, it reads them from its input."""
        if self.engine == "postgres":
            return shlex.join(["psql", "-Xq1", "-vON_ERROR_STOP=1", self.url,
                               *([f"-c{statement}" for statement in statements] or ["-f-"])])
        if self.engine == "sqlite":
            return shlex.join(["sqlite3", "-bail", "-tabs", "-nullvalue", "NULL", self.path, *statements])
        script = shlex.quote(f"--execute={';'.join(statements)}") if statements else ""
        return (f"mariadb --no-defaults {self.login} --default-character-set=utf8mb4 --local-infile --batch --quick"
                f" --skip-column-names --max-allowed-packet=1G {self.database.name} {script}")

    def export(self, query: str) -> str:
        return self.client(f"copy ({query}) to stdout (null 'NULL')" if self.engine == "postgres" else query)

    def load(self, table: str, file: str = "/dev/stdin") -> str:
        """A statement for a server's `client`."""
        if self.engine == "postgres":
            return f"\\copy {table} from '{file}' (null 'NULL')"
        return f"load data local infile '{file}' into table {table} fields optionally enclosed by '\"'"


@dataclass(frozen=True)
class Job:
    source: Side
    dest: Side
    shape: Shape
    change: Change | None

    def each(self, line: Callable[[str], str]) -> str:
        return "\n".join(map(line, self.shape.tables))

    def fill(self, table: str, *statements: str) -> str:
        """Makes a table in the destination, with these statements between its definition and its indexes."""
        engine = self.dest.engine
        return self.dest.client(self.shape.create(engine, table), *statements, *self.shape.finish(engine, table))


Recipe = Callable[[Job], str]


@dataclass(frozen=True)
class Peer:
    name: str
    script: Recipe
    prepare: Recipe | None = None  # Not timed.
    is_floor: bool = False  # The destination's own work on ready files.
    is_incremental: bool = False  # It starts from a copy that differs by the job's change.


EDITED = "edited"  # Where the floor for changes keeps the rows that it must arrive at.


def _binary_out(job: Job, table: str) -> str:
    return job.source.client(f"copy {table} to stdout (format binary)")


def _binary_in(job: Job, table: str) -> str:
    return job.fill(table, f"copy {table} from stdin (format binary, freeze)")


def _select_all(shape: Shape, engine: str, table: str) -> str:
    cells = (column.name + "::int" * (engine == "postgres" and translate(column.type, engine).startswith("boolean"))
             for column in shape.columns)
    return f"select {', '.join(cells)} from {table}"


def _text_out(job: Job, table: str) -> str:
    return job.source.export(_select_all(job.shape, job.source.engine, table))


def _text_in(job: Job, table: str) -> str:
    if job.dest.engine == "postgres":
        return job.fill(table, f"copy {table} from stdin (null 'NULL', freeze)")
    return job.fill(table, job.dest.load(table))


def _text_pipe(job: Job) -> str:
    return job.each(lambda table: f"{_text_out(job, table)} | {_text_in(job, table)}")


def _one_stream(job: Job) -> str:
    """MariaDB's client prints a script for PostgreSQL's."""
    def lines(table: str) -> str:
        before = f"{job.shape.create('postgres', table)}; copy {table} from stdin (null 'NULL', freeze);"
        after = "; ".join(job.shape.finish("postgres", table))
        return f'select "{before}"; select * from {table}; select "\\\\.\\n{after};";'

    return f"{job.source.client()} --raw <<'END' | {job.dest.client()}\n{job.each(lines)}\nEND"


def _attach(job: Job, condition: str = "") -> str:
    return job.each(lambda table: job.fill(table, f"attach '{job.source.path}' as source",
                                           f"insert into main.{table} select * from source.{table} {condition}"))


def _pgloader(job: Job) -> str:
    command = (f"load database from {job.source.url} into {job.dest.url} with on error stop"
               " cast type datetime to timestamp")
    if job.source.engine == "mysql":
        command += f" alter schema '{job.source.database.name}' rename to 'public'"
    else:
        command += ", type decimal to numeric keep typemod using float-to-string"
    return f"echo {shlex.quote(command + ';')} > copy.load; pgloader --root-dir \"$PWD/pgloader\" copy.load"


def _pt_table_sync(job: Job) -> str:
    def line(table: str) -> str:
        sides = (f"h=127.0.0.1,P={side.port},u=root,A=utf8mb4,D={side.database.name},t={table}"
                 for side in (job.source, job.dest))
        return f"pt-table-sync --execute --no-version-check {' '.join(sides)} || [ $? = 2 ]"  # 2 means "differed".

    return job.each(line)


def _edit(job: Job, shape: Shape) -> str:
    """Makes the job's change to tables in the destination."""
    assert job.change
    engine = job.dest.engine
    mode = ["set sql_mode = 'PIPES_AS_CONCAT'"] if engine == "mysql" else []
    script = translate(shape.edit(engine, shape.rows, job.change, number=1000), engine)
    return job.dest.client(*mode, script) if script else ""


def _export_differences(job: Job) -> str:
    dest = job.dest
    lacks = "where not exists (select 1 from {} other where other.id = {}.id)".format
    queries = {"gone": f"select id from t {lacks(EDITED, 't')}",
               "changed": f"select id, e.amount, e.updated from {EDITED} e join t using (id)"
                          " where e.amount <> t.amount",
               "added": f"{_select_all(job.shape, dest.engine, EDITED)} {lacks('t', EDITED)}"}
    edited = replace(job, shape=replace(job.shape, stem=EDITED))
    return "\n".join((_text_pipe(job), edited.fill(EDITED, f"insert into {EDITED} select * from t"),
                      _edit(job, edited.shape), *(f"{dest.export(query)} > {name}" for name, query in queries.items())))


def _apply_differences(job: Job) -> str:
    dest = job.dest
    staging = ("create temporary table gone as select id from t limit 0", dest.load("gone", "gone"),
               "create temporary table changed as select id, amount, updated from t limit 0",
               dest.load("changed", "changed"))
    if dest.engine == "postgres":
        return dest.client(*staging, "analyze gone, changed", "delete from t using gone where t.id = gone.id",
                           "update t set amount = c.amount, updated = c.updated from changed c where t.id = c.id",
                           dest.load("t", "added"))
    return dest.client("begin", *staging, "delete t from gone straight_join t on t.id = gone.id",
                       "update changed c straight_join t on t.id = c.id set t.amount = c.amount, t.updated = c.updated",
                       dest.load("t", "added"), "commit")


def _from_file(name: str, write: Callable[[Job, str], str], read: Callable[[Job, str], str]) -> Peer:
    return Peer(name, lambda job: job.each(lambda table: f"cat {table}.rows | {read(job, table)}"),
                prepare=lambda job: job.each(lambda table: f"{write(job, table)} > {table}.rows"), is_floor=True)


BINARY_PIPE = Peer("binary pipe", lambda job: job.each(lambda t: f"{_binary_out(job, t)} | {_binary_in(job, t)}"))
TEXT_PIPE = Peer("text pipe", _text_pipe)
ONE_STREAM = Peer("one text pipe", _one_stream)
ATTACH = Peer("attach", _attach)
PG_DUMP = Peer("pg_dump", lambda job: f"pg_dump {job.source.url} | {job.dest.client()}")
PGCOPYDB = Peer("pgcopydb", lambda job:
                f"pgcopydb clone --dir \"$PWD/pgcopydb\" --source {job.source.url} --target {job.dest.url}")
PGLOADER = Peer("pgloader", _pgloader)
MYSQLDUMP = Peer("mysqldump", lambda job: f"mariadb-dump --no-defaults {job.source.login} --single-transaction"
                 f" --max-allowed-packet=1G {job.source.database.name} | {job.dest.client()}")
MYDUMPER = Peer("mydumper", lambda job: f"mydumper {job.source.login} -B {job.source.database.name} -o dump\n"
                f"myloader {job.dest.login} -B {job.dest.database.name} -d dump")
PT_TABLE_SYNC = Peer("pt-table-sync", _pt_table_sync, is_incremental=True,
                     prepare=lambda job: f"{_text_pipe(job)}\n{_edit(job, job.shape)}")

COPY_FLOOR = _from_file("COPY of a file", _binary_out, _binary_in)
LOAD_DATA_FLOOR = _from_file("LOAD DATA of a file", _text_out, _text_in)
# Without a condition, SQLite copies its records unread, which only an SQLite source allows.
INSERT_FLOOR = Peer("INSERT from a file", lambda job: _attach(job, "where n > 0"), is_floor=True)
IN_PLACE_FLOOR = Peer("ready differences", _apply_differences, _export_differences, is_floor=True, is_incremental=True)
