"""What the measures share: a PostgreSQL server, a generated table, and the form of a result."""

import contextlib
import functools
import math
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.engine.shapes import MIXED
from harness.databases import Database, Scratch, ServerDatabase
from harness.program import Dbsync
from harness.servers import Postgres, Servers
from harness.service import Json


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    under: float = math.inf

    @property
    def is_met(self) -> bool:
        return self.value < self.under

    def row(self) -> str:
        target = "" if self.under == math.inf else f"under {self.under:g}{self.unit}"
        return f"| {self.name} | {round(self.value, 2):g}{self.unit} | {target} | {'' if self.is_met else 'missed'} |"


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[math.ceil(share * len(ordered)) - 1]


class Stage(contextlib.ExitStack):
    def __init__(self, folder: Path, rows: int, seed: int) -> None:
        super().__init__()
        self.folder, self.rows, self.seed = folder, rows, seed
        self.scratch = self.enter_context(Scratch(self.enter_context(Servers()), folder))

    def fresh_program(self) -> Dbsync:
        """With an empty store."""
        return Dbsync(Path(tempfile.mkdtemp(dir=self.folder)))

    @functools.cached_property
    def sides(self) -> tuple[Database, Database]:
        """A source with the table `t`, and a destination."""
        server = self.enter_context(Postgres("--shared_buffers=1GB", "--max_wal_size=8GB", "--autovacuum=off"))
        source, dest = ServerDatabase(server), ServerDatabase(server)
        source.sql(MIXED.generate("postgres", self.rows))
        source.sql("vacuum analyze")
        return source, dest

    def first_load(self) -> Json:
        """Drops the destination's table, and returns the contract that fills it."""
        source, dest = self.sides
        dest.sql("drop table if exists t; checkpoint")
        return {"id": "big", "source": source.url(read_only=True), "dest": dest.url(), "table": "t"}
