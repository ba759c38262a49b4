"""The servers of a benchmark, and the generated tables on them."""

import contextlib
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench.engine.digest import Digest, connect, digest, text_bytes
from bench.engine.shapes import Change, Shape
from harness.databases import Database, ServerDatabase, SqliteDatabase
from harness.dialect import translate
from harness.relay import Relay
from harness.servers import Mysql, Postgres, Server

_ROUND_TRIP_SECONDS = 0.02
_BITS_PER_SECOND = 100e6


def log(text: str) -> None:
    print(f"... {text}", file=sys.stderr, flush=True)


def _run_sql(database: Database, script: str) -> None:
    if database.engine != "sqlite":
        database.sql(script)
        return
    with connect(database) as connection:
        connection.executescript(f"begin; {translate(script, 'sqlite')}; commit")


class Host(contextlib.ExitStack):
    """One side's servers, each started when it is first needed, with a relay before it."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.folder.mkdir(exist_ok=True)
        self.servers: dict[str, Server] = {}
        self.relays: dict[str, Relay] = {}

    def database(self, engine: str, name: str) -> Database:
        if engine == "sqlite":
            return SqliteDatabase(self.folder, name=name)
        if engine not in self.servers:
            self.servers[engine] = self.enter_context(self._server(engine))
            self.relays[engine] = self.enter_context(Relay(self.servers[engine].port))
        return ServerDatabase(self.servers[engine], name=name)

    def empty_database(self, engine: str, name: str) -> Database:
        database = self.database(engine, name)
        if engine == "postgres" and len(database.tables()) < 10:  # Dropping the database would take a second.
            database.sql("drop schema public cascade; create schema public")
            return database
        database.drop()
        return self.database(engine, name)

    def port(self, engine: str, remote: bool) -> int:
        """Where to connect; 0 for SQLite."""
        return 0 if engine == "sqlite" else self.relays[engine].port if remote else self.servers[engine].port

    def _server(self, engine: str) -> Server:
        if engine == "postgres":
            return Postgres("--shared_buffers=1GB", "--autovacuum=off", durable=True, home=self.folder / engine)
        return Mysql("--innodb-buffer-pool-size=1G", "--local-infile=1", durable=True, home=self.folder / engine)


class Source:
    """A shape's tables on one engine. A file beside them counts their edits, and says that they are whole."""

    def __init__(self, host: Host, engine: str, shape: Shape) -> None:
        self.engine, self.shape = engine, shape
        name = re.sub(r"\W", "_", f"source {shape.name.lower()} {shape.rows}")
        self._edit_count = host.folder / f"{engine}_{name}.edits"
        self._digests: dict[str, list[Digest]] = {}
        self.database = (host.database if self.is_reusable else host.empty_database)(engine, name)
        if not self.is_reusable:
            log(f"generating {shape.name}, {shape.rows:,} rows, on {engine}")
            _run_sql(self.database, shape.generate(engine, shape.rows))
            self.database.sql({"postgres": "vacuum analyze", "mysql": f"analyze table {', '.join(shape.tables)}"})
            self._edit_count.write_text("0")
        self.edits = int(self._edit_count.read_text())
        self.size = text_bytes(self.database, shape)

    @property
    def is_reusable(self) -> bool:
        return self._edit_count.exists()

    def edit(self, change: Change) -> None:
        if not change.share:
            return
        self.edits += 1
        self._digests.clear()
        self._edit_count.unlink()
        _run_sql(self.database, self.shape.edit(self.engine, self.shape.rows, change, self.edits))
        if not change.is_sweeping:
            self._edit_count.write_text(str(self.edits))

    def digest(self, overrides: Mapping[str, str]) -> list[Digest]:
        if (key := repr(overrides)) not in self._digests:
            self._digests[key] = digest(self.database, self.shape, overrides)
        return self._digests[key]


class Stage(contextlib.ExitStack):
    """Sources and destinations are on separate servers, as they are in use."""

    def __init__(self, folder: Path, scale: float) -> None:
        super().__init__()
        self.folder, self._scale = folder, scale
        self.sources = self.enter_context(Host(folder / "source"))
        self.dests = self.enter_context(Host(folder / "dest"))
        self._generated: dict[tuple[str, Shape], Source] = {}

    @property
    def servers(self) -> list[Server]:
        return [*self.sources.servers.values(), *self.dests.servers.values()]

    @property
    def relays(self) -> list[Relay]:
        return [*self.sources.relays.values(), *self.dests.relays.values()]

    def source(self, engine: str, shape: Shape) -> Source:
        known = self._generated.get((engine, shape))
        if not known or not known.is_reusable:
            self._generated[engine, shape] = Source(self.sources, engine, shape.times(self._scale))
        return self._generated[engine, shape]

    @contextlib.contextmanager
    def slow_links(self) -> Iterator[None]:
        for relay in self.relays:
            relay.slow_to(_ROUND_TRIP_SECONDS, _BITS_PER_SECOND)
        try:
            yield
        finally:
            for relay in self.relays:
                relay.slow_to()
