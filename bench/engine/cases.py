"""What is timed, and what it is held against."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bench.engine.peers import Peer
from bench.engine.shapes import MIXED, NO_CHANGE, Change, Shape
from bench.engine.timing import Cost

_SHORT_NAMES = {"postgres": "PG", "mysql": "MariaDB", "sqlite": "SQLite"}


class Way(enum.Enum):
    """How dbsync is started."""

    RUN = ""
    DIFF = "diff"
    SHARDS = "two shards"
    HTTP = "HTTP"
    SCHEDULE = "schedule"
    RESUME = "after a kill at 80%"


@dataclass(frozen=True)
class Variant:
    """Keys for the contract, and the SQL by which each side's rows are then verified."""

    name: str = ""
    keys: Mapping[str, Any] = field(default_factory=dict, compare=False)
    query: str = field(default="", compare=False)  # `source.from`
    source_cells: Mapping[str, str] = field(default_factory=dict, compare=False)
    dest_cells: Mapping[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Case:
    source: str  # An engine, with "odbc-" before it if dbsync reaches it so.
    dest: str
    shape: Shape = MIXED
    change: Change | None = None  # None is a first load.
    remote: bool = False  # Each server is behind a slow link.
    variant: Variant = Variant()
    way: Way = Way.RUN

    @property
    def engines(self) -> tuple[str, str]:
        return self.source.removeprefix("odbc-"), self.dest.removeprefix("odbc-")

    @property
    def direction(self) -> str:
        sides = zip((self.source, self.dest), self.engines)
        return " → ".join("ODBC " * (kind != engine) + _SHORT_NAMES[engine] for kind, engine in sides)

    @property
    def title(self) -> str:
        parts = (self.shape.name * (self.shape.name != MIXED.name), self.variant.name,
                 self.change.name if self.change else "first load", self.way.value, "slow link" * self.remote)
        return ", ".join(filter(None, parts))

    def __str__(self) -> str:
        return f"{self.source} to {self.dest}, {self.title}, {self.shape.rows} rows"

    def for_peer(self, peer: Peer) -> "Case":
        """The peer's job. A reload takes as long whatever changed, so its one time serves many cases."""
        source, dest = self.engines
        job = Case(dest if peer.is_floor else source, dest, self.shape, remote=self.remote)
        if self.change and peer.is_incremental:
            return replace(job, change=self.change if self.change.share else NO_CHANGE)
        if self.change and self.change.is_sweeping:
            return replace(job, shape=self.shape.times(1 - self.change.deleted))
        return job


@dataclass(frozen=True)
class Beats:
    """dbsync is `factor` times as fast as the fastest of these peers that gets the rows right. 0 sets no target."""

    peers: tuple[Peer, ...]
    factor: float = 1


@dataclass(frozen=True)
class Near:
    """The case takes at most `factor` times the time of another, or with `memory`, its peak memory."""

    name: str
    other: Case
    factor: float
    memory: bool = False


@dataclass(frozen=True)
class Under:
    """A figure stays under a limit."""

    name: str
    figure: Callable[[Cost], float]
    limit: float
    unit: str


Target = Beats | Near | Under


@dataclass(frozen=True)
class Trial:
    """A row of the table."""

    case: Case
    rival: Beats | Near
    others: tuple[Target, ...] = ()

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.rival, *self.others)
