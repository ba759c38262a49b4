"""What is timed, and what it is held against."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bench.engine.peers import Peer
from bench.engine.shapes import MIXED, Change, Shape
from bench.engine.timing import Cost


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

    @property
    def engines(self) -> tuple[str, str]:
        return self.source.removeprefix("odbc-"), self.dest.removeprefix("odbc-")

    def __str__(self) -> str:
        parts = (f"{self.source} to {self.dest}", self.shape.name, self.variant.name,
                 self.change.name if self.change else "first load", "20 ms link" * self.remote)
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Beats:
    """dbsync is `factor` times as fast as the fastest of these peers that gets the rows right."""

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
    """A figure, from the cost and the bytes of the table, stays under a limit."""

    name: str
    figure: Callable[[Cost, int], float]
    limit: float
    unit: str
    is_quiet: bool = False  # Shown only when it is missed.


Target = Beats | Near | Under
Trial = tuple[Case, list[Target]]
