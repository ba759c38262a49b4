"""Runs a contract as a destination's user who has only the grants that the manual lists."""

from pathlib import Path
from typing import Any

from harness.databases import Database, ServerDatabase
from harness.dialect import quote
from harness.pair import Pair
from harness.program import Dbsync, Result
from harness.servers import WRITER

MYSQL_PRIVILEGES = ("select, insert, update, delete, create temporary tables,"
                    " create, drop, alter, references, lock tables")

_SCHEMAS = "select nspname from pg_namespace where nspname !~ '^pg_' and nspname <> 'information_schema'"
_ENUMS = "select oid::regtype::text from pg_type where typtype = 'e'"
_COLUMNS_AND_LABELS = ("select (select count(*) from pg_enum) + count(*) from pg_attribute join pg_class c"
                       " on c.oid = attrelid where relpersistence <> 't'")


class LeastPrivilegePair(Pair):
    """Before each run, the user is granted what it needs of the tables that the test has made."""

    def __init__(self, dbsync: Dbsync, source: Database, dest: ServerDatabase, **keys: Any) -> None:
        super().__init__(dbsync, source, dest, **keys)
        self.dest_url = dest.url().replace(f"//{dest.server.admin}@", f"//{WRITER}@")
        dest.sql({"mysql": f"grant {MYSQL_PRIVILEGES} on {dest.name}.* to {WRITER}",
                  "postgres": f"grant create on database {dest.name} to {WRITER}"})

    def contract(self) -> Path:
        if self.dest.engine == "postgres":
            schemas = ", ".join(quote(name) for (name,) in self.dest.rows(_SCHEMAS))
            self.dest.sql(f"grant usage, create on schema {schemas} to {WRITER};"
                          f" grant select, insert, update, delete, references on all tables in schema {schemas}"
                          f" to {WRITER}; grant select, update on all sequences in schema {schemas} to {WRITER}")
        return super().contract()

    def run(self, *flags: str) -> Result:
        """PostgreSQL has no grant to add a column or a label. A run that asks for it is made the owner."""
        result = super().run(*flags)
        if self.dest.engine != "postgres" or not result.status or "owner" not in result.stderr.lower():
            return result
        before = self.dest.value(_COLUMNS_AND_LABELS)
        objects = [f"table {name}" for name in self.dest.tables().values()]
        objects += [f"type {name}" for (name,) in self.dest.rows(_ENUMS)]
        self.dest.sql("; ".join(f"alter {name} owner to {WRITER}" for name in objects))
        second = super().run(*flags)
        assert second.status or self.dest.value(_COLUMNS_AND_LABELS) > before, f"needlessly refused: {result.stderr}"
        return second
