"""A source, a destination and a contract, with the checks that every run must pass."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.compare import difference
from harness.databases import Database
from harness.dialect import Script, quote
from harness.program import Dbsync, Result, Running
from harness.relay import Relay

_OBJECT_NAMES = {
    "postgres": "select relname from pg_class where relpersistence <> 't' union all select nspname from pg_namespace"
    " union all select conname from pg_constraint where connamespace = 'public'::regnamespace",
    "mysql": "select table_name from information_schema.tables where table_schema = database() union all"
    " select constraint_name from information_schema.table_constraints where constraint_schema = database()",
    "sqlite": "select name from sqlite_schema",
}
# A query for both sides, or a map with one for "source" and one for "dest".
Comparison = str | Mapping[str, Script]


class Pair:
    """`keys` are the contract's, by default all tables. They and the URLs may be changed between runs."""

    def __init__(self, dbsync: Dbsync, source: Database, dest: Database, **keys: Any) -> None:
        self.dbsync, self.source, self.dest, self.keys = dbsync, source, dest, keys
        self.source_url, self.dest_url = source.url(read_only=True), dest.url()
        self.comparisons: list[Comparison] | None = None  # What a sync makes equal. None is every table.
        self.environment = {"TZ": "Pacific/Chatham", "DBSYNC_MASK_KEY": "a key for the tests and nothing else"}

    def contract(self) -> Path:
        keys = {key: value for key, value in self.keys.items() if value is not None}
        source = {"url": self.source_url, "from": keys.pop("from")} if "from" in keys else self.source_url
        if "table" not in keys:
            keys.setdefault("tables", ["*"])
        return self.dbsync.contract(source, self.dest_url, **keys)

    def relay(self, side: str) -> Relay:
        """Puts a relay before the server of "source" or "dest", for as long as `dbsync` lasts."""
        database = getattr(self, side)
        relay = self.dbsync.enter_context(Relay(database.server.port))
        setattr(self, f"{side}_url", database.url(read_only=side == "source", port=relay.port))
        return relay

    def both(self, script: Script) -> None:
        self.source.sql(script)
        self.dest.sql(script)

    def start(self, *flags: str, command: str = "run") -> Running:
        return self.dbsync.start(command, "--json", *flags, self.contract(), **self.environment)

    def run(self, *flags: str) -> Result:
        return self.start(*flags).wait()

    def diff(self, *flags: str) -> tuple[int, int, int]:
        """What a run would write."""
        result = self.start(*flags, command="diff").wait()
        assert result.status < 2, result.stderr
        return result.expect(int(any(result.writes))).writes

    def sync(self, *flags: str) -> Result:
        """A run that must succeed, leave the rows equal and leave nothing else."""
        result = self.run(*flags).expect(0)
        self.assert_synced()
        return result

    def settle(self) -> Result:
        """As `sync`, after which another run must write nothing."""
        result = self.sync()
        self.assert_idle()
        return result

    def fails(self, *words: str) -> str:
        """A run that must fail, name these words and change nothing. Returns the error."""
        before = self.dest.contents()
        return self.assert_failed(self.run(), before, *words)

    def is_remembered(self) -> bool:
        """Whether the next run would use what the store remembers."""
        tables = self.start(command="check").wait().expect(0).job["Tables"]
        return all(table["Method"].startswith("remembered") for table in tables)

    def assert_failed(self, result: Result, before: dict[str, list[str]], *words: str) -> str:
        job = result.expect(1).job
        error: str = job["Error"]
        assert job["Status"] == "error" and job["Progress"]["Pct"] < 100, job
        unnamed = [word for word in words if word.lower() not in error.lower()]
        assert not unnamed, f"the error does not name {unnamed}: {error}"
        assert self.dest.contents() == before, f"the destination changed, although the run failed: {error}"
        return error

    def assert_idle(self) -> None:
        writes = self.run().expect(0).writes
        assert not any(writes), f"a second run inserted, updated and deleted {writes}"

    def assert_synced(self) -> None:
        for comparison in self._every_table() if self.comparisons is None else self.comparisons:
            queries = {"source": comparison, "dest": comparison} if isinstance(comparison, str) else comparison
            wrong = difference(*self.source.query(queries["source"]), self.dest.rows(queries["dest"]))
            assert not wrong, f"{str(queries['dest'])[:200]}: {wrong}"
        left = [name for (name,) in self.dest.rows(_OBJECT_NAMES) if "dbsync" in name]
        left += self.dbsync.spill.iterdir()
        assert not left, f"left behind: {left}"

    def _every_table(self) -> list[Comparison]:
        def names(table: str) -> str:
            return ", ".join(map(quote, self.source.query(f"select * from {table} limit 0")[0]))

        return [f"select {names(table)} from {table}" for table in self.source.tables().values()]
