"""Scratch databases, read and written without dbsync."""

import abc
import contextlib
import itertools
import sqlite3
from pathlib import Path
from typing import Any

import psycopg2
import psycopg2.extras
import pymysql

from harness.dialect import Script, quote, translate
from harness.servers import READER, Row, Server, Servers

ENGINES = ("postgres", "mysql", "sqlite")
ODBC_KINDS = tuple(f"odbc-{engine}" for engine in ENGINES)
DIRECTIONS = tuple(itertools.product(ENGINES, ENGINES))
SQL_ERRORS = (psycopg2.Error, pymysql.Error, sqlite3.Error)

_ODBC_DRIVERS = {"postgres": "PostgreSQL Unicode", "mysql": "MariaDB Unicode"}
_DATABASES = {"postgres": "select datname from pg_database", "mysql": "show databases"}
_SESSIONS = {"postgres": "select 1 from pg_stat_activity where datname = '{}' and backend_type = 'client backend'",
             "mysql": "select 1 from information_schema.processlist where db = '{}'"}
_TABLES = {
    "postgres": "select nullif(nspname, 'public'), relname from pg_class join pg_namespace n on n.oid = relnamespace"
    " where relkind in ('r', 'p') and relpersistence <> 't' and nspname not in ('pg_catalog', 'information_schema')",
    "mysql": "select null, table_name from information_schema.tables"
    " where table_schema = database() and table_type <> 'VIEW'",
    "sqlite": "select null, name from sqlite_schema where type = 'table' and name not glob 'sqlite_*'",
}
_numbers = itertools.count(1)

# JSON stays text, as it does in the other engines' clients.
psycopg2.extras.register_default_json(globally=True, loads=str)
psycopg2.extras.register_default_jsonb(globally=True, loads=str)


class Database(abc.ABC):
    """A database, made unless one has that name. With `odbc`, its URL goes through ODBC.

    SQL may use the macros of `dialect`.
    """

    def __init__(self, engine: str, odbc: bool, name: str | None) -> None:
        self.engine, self.odbc = engine, odbc
        self.name = name or f"scratch_{next(_numbers)}"

    @abc.abstractmethod
    def url(self, read_only: bool = False, port: int | None = None) -> str:
        """For dbsync. `read_only` picks the user with SELECT alone, and `port` is a relay's."""

    @abc.abstractmethod
    def connect(self) -> Any:
        """A DB-API connection in autocommit mode, for the caller to close."""

    @abc.abstractmethod
    def sql(self, script: Script) -> None:
        """Runs statements, with semicolons between them."""

    @abc.abstractmethod
    def drop(self) -> None: ...

    def query(self, query: Script) -> tuple[list[str], list[Row]]:
        """The column names and the rows."""
        with contextlib.closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(translate(query, self.engine))
            rows = [tuple(v.tobytes() if isinstance(v, memoryview) else v for v in row) for row in cursor]
            return [column[0] for column in cursor.description], rows

    def rows(self, query: Script) -> list[Row]:
        return self.query(query)[1]

    def value(self, query: Script) -> Any:
        ((value,),) = self.rows(query)
        return value

    def analyze(self, table: str) -> None:
        """Brings the server's idea of the table's size up to date."""
        self.sql({"postgres": f"analyze {table}", "mysql": f"analyze table {table}"})

    def tables(self) -> dict[str, str]:
        """Each table's name, after its schema's unless that is the default, and how SQL spells it."""
        paths = [[part for part in row if part] for row in self.rows(_TABLES[self.engine])]
        return {".".join(path): ".".join(map(quote, path)) for path in sorted(paths)}

    def contents(self) -> dict[str, list[str]]:
        """Every row of every table, to tell whether anything changed."""
        select = "select (whole.*)::text from {} whole" if self.engine == "postgres" else "select * from {}"
        return {name: sorted(map(repr, self.rows(select.format(table)))) for name, table in self.tables().items()}


class SqliteDatabase(Database):
    def __init__(self, folder: Path, odbc: bool = False, name: str | None = None) -> None:
        super().__init__("sqlite", odbc, name)
        self.path = folder / f"{self.name}.db"
        if not self.path.exists():
            self.sql("vacuum")  # Writes the file's header.

    def url(self, read_only: bool = False, port: int | None = None) -> str:
        return f"odbc:Driver=SQLite3;Database={self.path}" if self.odbc else f"sqlite:{self.path}"

    def connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
        connection.text_factory = lambda text: text.decode(errors="surrogateescape")
        return connection

    def sql(self, script: Script) -> None:
        with contextlib.closing(self.connect()) as connection:
            connection.executescript("pragma synchronous = off;" + translate(script, self.engine))

    def drop(self) -> None:
        for suffix in ("", "-journal", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)


class ServerDatabase(Database):
    def __init__(self, server: Server, odbc: bool = False, name: str | None = None, options: str = "") -> None:
        """`options` end the CREATE DATABASE statement."""
        super().__init__(server.engine, odbc, name)
        self.server = server
        if (self.name,) not in server.sql(_DATABASES[self.engine]):
            server.sql(f"create database {self.name} {options}")

    def url(self, read_only: bool = False, port: int | None = None) -> str:
        user, port = READER if read_only else self.server.admin, port or self.server.port
        if self.odbc:
            driver = _ODBC_DRIVERS[self.engine]
            return f"odbc:Driver={{{driver}}};Server=127.0.0.1;Port={port};Database={self.name};Uid={user}"
        return f"{self.engine}://{user}@127.0.0.1:{port}/{self.name}"

    def connect(self) -> Any:
        return self.server.connect(self.name)

    def sql(self, script: Script) -> None:
        if text := translate(script, self.engine):
            self.server.sql(text, self.name)

    def sessions(self) -> int:
        """How many clients are connected to it."""
        return len(self.server.sql(_SESSIONS[self.engine].format(self.name)))

    def drop(self) -> None:
        self.server.sql(f"drop database {self.name}" + (" with (force)" if self.engine == "postgres" else ""))


class Scratch(contextlib.ExitStack):
    """Makes databases, and drops them at the end of its `with` block."""

    def __init__(self, servers: Servers, folder: Path) -> None:
        super().__init__()
        self._servers, self._folder = servers, folder

    def __call__(self, kind: str) -> Database:
        """`kind` is one of ENGINES or ODBC_KINDS."""
        engine = kind.removeprefix("odbc-")
        odbc = engine != kind
        database: Database
        if engine == "sqlite":
            database = SqliteDatabase(self._folder, odbc)
        else:
            database = ServerDatabase(self._servers[engine], odbc)
        self.callback(database.drop)
        return database
