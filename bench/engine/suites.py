"""The cases and their targets. Neighbours that differ only by their change share one destination."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from bench.engine import peers, shapes
from bench.engine.cases import Beats, Case, Near, Target, Trial, Under, Variant
from bench.engine.shapes import FEW_CHANGED, MIXED, NO_CHANGE, NO_CHANGE_BUSY, Change
from harness.databases import DIRECTIONS, ENGINES

_POSTGRES, _MIGRATION, _MYSQL = _MAIN = (("postgres", "postgres"), ("mysql", "postgres"), ("mysql", "mysql"))
_RELOADS = {_POSTGRES: (peers.PSQL_PIPE, peers.PGCOPYDB), _MIGRATION: (peers.PGLOADER,),
            _MYSQL: (peers.MYSQLDUMP, peers.MYDUMPER), ("sqlite", "postgres"): (peers.PGLOADER,),
            ("postgres", "mysql"): (peers.TEXT_PIPE,)}
_WITHIN_15_PERCENT = 1 / 1.15
_FIRST_LOAD_TARGETS: dict[tuple[str, str], list[Target]] = {
    _POSTGRES: [Beats(_RELOADS[_POSTGRES]), Beats((peers.FLOORS["postgres"],), _WITHIN_15_PERCENT)],
    _MIGRATION: [Beats((peers.PGLOADER,), 3)],
    ("sqlite", "postgres"): [Beats((peers.PGLOADER,), 3)],
    _MYSQL: [Beats((peers.MYSQLDUMP,), 2), Beats((peers.MYDUMPER,))],
    ("postgres", "mysql"): [Beats((peers.FLOORS["mysql"],), _WITHIN_15_PERCENT)],
}
_RESYNC_FACTORS = {_POSTGRES: (8, 4), _MIGRATION: (5, 5), _MYSQL: (2, 2)}  # With no change, and with few.
_LIGHT_CHANGES = (NO_CHANGE, NO_CHANGE_BUSY, FEW_CHANGED)
_LOAD_AND_RESYNC = (None, FEW_CHANGED)

MEMORY = Under("memory", lambda cost, _: cost.peak_bytes / 1e6, 128, " MB", is_quiet=True)
_OWN_CPU = Under("CPU", lambda cost, _: 100 * cost.cpu_seconds / max(cost.server_cpu_seconds, 0.01), 20,
                 "% of the servers'")
_STORE = Under("store", lambda cost, size: 100 * cost.store_bytes / size, 1, "% of the table")


def _wire(percent: float) -> Under:
    return Under("wire", lambda cost, size: 100 * cost.wire_bytes / size, percent, "% of the table")


def _best_peer(case: Case, factor: float = 1) -> Beats:
    """Where no peer does the job, the destination's own floor stands in."""
    rivals: tuple[peers.Peer, ...] = _RELOADS.get(case.engines, (peers.FLOORS[case.engines[1]],))
    if case.shape.table_count > 1 and case.engines == _POSTGRES:
        rivals = (peers.PG_DUMP, peers.PGCOPYDB)
    elif case.engines == _MYSQL and case.change in _LIGHT_CHANGES and case.shape.table_count == 1:
        rivals += (peers.PT_TABLE_SYNC,) if case.shape.key else ()
    return Beats(rivals, factor)


def _first_loads(*tables: shapes.Shape) -> Iterator[Trial]:
    for shape, (direction, targets) in itertools.product(tables, _FIRST_LOAD_TARGETS.items()):
        yield Case(*direction, shape), targets + ([] if "sqlite" in direction else [_OWN_CPU])


def _resyncs(*tables: shapes.Shape, remote: bool = False) -> Iterator[Trial]:
    for shape, (direction, factors) in itertools.product(tables, _RESYNC_FACTORS.items()):
        for change, factor, percent in zip(_LIGHT_CHANGES, (factors[0], *factors), (1, 1, 10)):
            case = Case(*direction, shape, change, remote)
            yield case, [_best_peer(case, factor), _wire(percent), _STORE]


def _small() -> Iterator[Trial]:
    for (shape, seconds), direction in itertools.product(((shapes.SMALL_TABLE, 0.1), (shapes.SMALL_TABLES, 2)), _MAIN):
        yield Case(*direction, shape, NO_CHANGE), [Under("time", lambda cost, _: cost.seconds, seconds, " s")]


def _against_best(cases: Iterator[Case]) -> Iterator[Trial]:
    return ((case, [_best_peer(case)]) for case in cases)


def _heavy() -> Iterator[Trial]:
    changes = (shapes.MANY_CHANGED, shapes.ALL_CHANGED, shapes.MASS_DELETE)
    return _against_best(Case(*direction, MIXED, change) for direction in _MAIN for change in changes)


def _keys() -> Iterator[Trial]:
    factors = {shapes.UUID_KEY: 1.5, shapes.TEXT_KEY: 1.5, shapes.COMPOSITE_KEY: 1.5, shapes.NO_KEY: 2}
    for direction, (shape, factor), change in itertools.product(_MAIN, factors.items(), _LOAD_AND_RESYNC):
        yield Case(*direction, shape, change), [Near("an integer key", Case(*direction, MIXED, change), factor)]


def _odbc() -> Iterator[Trial]:
    for engine in ENGINES:
        for direction, change in itertools.product(((f"odbc-{engine}", engine), (engine, f"odbc-{engine}")),
                                                   _LOAD_AND_RESYNC):
            yield Case(*direction, MIXED, change), [Near("the native driver", Case(engine, engine, MIXED, change), 2)]


def _contract() -> Iterator[Trial]:
    variants = (
        Variant("transform", {"transform": {"email": "lower(email)"}}, source_cells={"email": "lower(email)"}),
        Variant("mask", {"mask": {"email": "hash"}}, source_cells={"email": "'hidden'"},
                dest_cells={"email": "case when email not like 'User.%' then 'hidden' end"}),
        Variant("from", {"idColumns": ["id"]}, query="select * from t"),
        Variant("partition", {"partition": {"columns": ["status"]}}))
    for direction, variant, change in itertools.product((_POSTGRES, _MIGRATION), variants, _LOAD_AND_RESYNC):
        plain = Case(*direction, MIXED, change)
        yield replace(plain, variant=variant), [Near("a plain run", plain, 1.3)]


def _cursor() -> Iterator[Trial]:
    small = Case(*_POSTGRES, shapes.CURSOR_INDEX, Change("0.01% updated", updated=1e-4),
                 variant=Variant("cursor", {"cursor": "updated"}))
    yield small, []
    yield (replace(small, shape=small.shape.times(10), change=Change("as many updated", updated=1e-5)),
           [Near("a tenth of the rows", small, 1.2)])


def _scale() -> Iterator[Trial]:
    for direction, change in itertools.product((_POSTGRES, _MYSQL), _LOAD_AND_RESYNC):
        small = Case(*direction, MIXED, change)
        yield replace(small, shape=MIXED.times(10)), [Near("a tenth of the rows", small, 12),
                                                      Near("a tenth of the rows", small, 1.1, memory=True)]


def _shapes(*tables: shapes.Shape) -> Iterator[Trial]:
    return _against_best(Case(*direction, shape, change)
                         for shape in tables for direction in _MAIN for change in _LOAD_AND_RESYNC)


SUITES: dict[str, list[Trial]] = {name: list(trials) for name, trials in {
    "load": _first_loads(MIXED),
    "load-shapes": _first_loads(shapes.NARROW, shapes.WIDE, shapes.TEXT_KEY),
    "resync": _resyncs(MIXED),
    "resync-link": _resyncs(MIXED, remote=True),
    "resync-keys": _resyncs(shapes.UUID_KEY, shapes.TEXT_KEY),
    "small": _small(),
    "heavy": _heavy(),
    "keys": _keys(),
    "odbc": _odbc(),
    "contract": _contract(),
    "cursor": _cursor(),
    "scale": _scale(),
    "directions": _against_best(Case(*direction, MIXED, change)
                                for direction in DIRECTIONS for change in _LOAD_AND_RESYNC),
    "load-link": _against_best(Case(*direction, remote=True) for direction in _MAIN),
    "sizes": _shapes(shapes.TEN_ROWS, shapes.MANY_TABLES, shapes.WIDE, shapes.LARGE_VALUES),
    "schemas": _shapes(shapes.SKEWED_KEY, shapes.INDEXED, shapes.FOREIGN_KEYS),
}.items()}
