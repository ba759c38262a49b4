"""The cases and their targets, in the order in which they run."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from bench.engine import peers, shapes
from bench.engine.cases import Beats, Case, Near, Target, Trial, Under, Variant, Way
from bench.engine.shapes import FEW_CHANGED, MIXED, NO_CHANGE, QUIET, Change
from harness.databases import DIRECTIONS, ENGINES

_POSTGRES, _MIGRATION, _MYSQL = _MAIN = (("postgres", "postgres"), ("mysql", "postgres"), ("mysql", "mysql"))
_LARGE = MIXED.times(4)
_LOAD_AND_RESYNC = (None, FEW_CHANGED)
_WITHIN_15_PERCENT = 1 / 1.15

_OWN_CPU = Under("CPU", lambda cost: 100 * cost.cpu_seconds / max(cost.server_cpu_seconds, 0.01), 20, "%")
_STORE = Under("store", lambda cost: 100 * cost.store_bytes / cost.table_bytes, 1, "%")
_LOAD_TARGETS: dict[tuple[str, str], tuple[Target, ...]] = {
    _POSTGRES: (Beats((peers.COPY_FLOOR,), _WITHIN_15_PERCENT), _OWN_CPU),
    _MIGRATION: (Beats((peers.PGLOADER,), 3), _OWN_CPU),
    _MYSQL: (Beats((peers.MYSQLDUMP,), 2), Beats((peers.MYDUMPER,)), _OWN_CPU),
    ("sqlite", "postgres"): (Beats((peers.PGLOADER,), 3),),
    ("postgres", "mysql"): (Beats((peers.LOAD_DATA_FLOOR,), _WITHIN_15_PERCENT), _OWN_CPU),
}


def _rivals(case: Case) -> tuple[peers.Peer, ...]:
    """The likely winner comes first, as the others are stopped at its time."""
    if case.shape.table_count > 10:  # A pipe for each table would spend its time starting clients.
        return ({_POSTGRES: peers.PG_DUMP, _MIGRATION: peers.ONE_STREAM, _MYSQL: peers.MYDUMPER}[case.engines],)
    if case.engines == _POSTGRES:
        return (peers.BINARY_PIPE, *[peers.PGCOPYDB] * (case.shape == _LARGE or bool(case.shape.indexes)))
    if case.engines == _MYSQL and case.change and (case.shape == _LARGE or case.remote):
        return peers.TEXT_PIPE, peers.PT_TABLE_SYNC
    if case.engines == _MYSQL and case.shape in (shapes.LARGE_VALUES, shapes.WIDE, shapes.FOREIGN_KEYS):
        return peers.TEXT_PIPE, peers.MYDUMPER
    if case.engines[1] == "sqlite":  # Its own import misreads some floats.
        return (peers.ATTACH if case.engines[0] == "sqlite" else peers.INSERT_FLOOR,)
    return (peers.TEXT_PIPE,)


def _race(case: Case, *others: Target) -> Trial:
    return Trial(case, Beats(_rivals(case)), others)


def _resync(case: Case, *others: Target) -> Trial:
    """With the targets for a table in which little has changed."""
    assert case.change
    others += (Under("wire", lambda cost: 100 * cost.wire_bytes / cost.table_bytes,
                     10 if case.change.share else 1, "%"),)
    if case.engines == _POSTGRES:
        return Trial(case, Beats(_rivals(case), 4 if case.change.share else 8), others)
    if case.engines == _MIGRATION:
        return _race(case, Beats((peers.PGLOADER,), 5), *others)
    return _race(case, Beats((peers.MYDUMPER, peers.MYSQLDUMP, peers.PT_TABLE_SYNC), 2), *others)


def _headline() -> Iterator[Trial]:
    for direction, targets in _LOAD_TARGETS.items():
        yield _race(Case(*direction, _LARGE), *targets)
        if direction in _MAIN:
            yield from (_resync(Case(*direction, _LARGE, change), _STORE) for change in (QUIET, NO_CHANGE, FEW_CHANGED))


def _directions() -> Iterator[Trial]:
    for direction, change in itertools.product(DIRECTIONS, _LOAD_AND_RESYNC):
        yield _race(Case(*direction, MIXED, change))


def _link() -> Iterator[Trial]:
    for direction in _MAIN:
        yield _race(load := Case(*direction, remote=True))
        yield from (_resync(replace(load, change=change)) for change in (NO_CHANGE, FEW_CHANGED))


def _sizes() -> Iterator[Trial]:
    for shape, seconds in ((shapes.TEN_ROWS, 0.1), (shapes.MANY_TABLES, 10)):
        for direction in _MAIN:
            yield _race(Case(*direction, shape))
            yield _race(Case(*direction, shape, NO_CHANGE), Under("time", lambda cost: cost.seconds, seconds, " s"))
    yield from _shapes(shapes.NARROW, shapes.WIDE, shapes.LARGE_VALUES)


def _shapes(*tables: shapes.Shape) -> Iterator[Trial]:
    for shape, direction in itertools.product(tables, _MAIN):
        yield _race(Case(*direction, shape))
        yield _race(Case(*direction, shape, FEW_CHANGED if shape.rows > 1000 else shapes.MANY_CHANGED))


def _keys() -> Iterator[Trial]:
    factors = {shapes.SKEWED_KEY: 1.5, shapes.UUID_KEY: 1.5, shapes.TEXT_KEY: 1.5, shapes.COMPOSITE_KEY: 1.5,
               shapes.NO_KEY: 2}
    for (shape, factor), direction, change in itertools.product(factors.items(), _MAIN, _LOAD_AND_RESYNC):
        case = Case(*direction, shape, change)
        near = Near("integer key", replace(case, shape=MIXED), factor)
        has_resync_target = change and direction == _POSTGRES and shape in (shapes.UUID_KEY, shapes.TEXT_KEY)
        yield _resync(case, near) if has_resync_target else _race(case, near)


def _odbc() -> Iterator[Trial]:
    for engine in ENGINES:
        for direction, change in itertools.product(((f"odbc-{engine}", engine), (engine, f"odbc-{engine}")),
                                                   _LOAD_AND_RESYNC):
            yield Trial(Case(*direction, MIXED, change), Near("native driver", Case(engine, engine, MIXED, change), 2))


def _features() -> Iterator[Trial]:
    variants = (
        Variant("transform", {"transform": {"email": "lower(email)"}}, source_cells={"email": "lower(email)"}),
        Variant("mask", {"mask": {"email": "hash"}}, source_cells={"email": "'hidden'"},
                dest_cells={"email": "case when email not like 'User.%' then 'hidden' end"}),
        Variant("from", {"idColumns": ["id"]}, query="select * from t"),
        Variant("partition", {"partition": {"columns": ["status"]}}))
    for variant, direction, change in itertools.product(variants, (_POSTGRES, _MIGRATION), _LOAD_AND_RESYNC):
        plain = Case(*direction, MIXED, change)
        yield Trial(replace(plain, variant=variant), Near("plain run", plain, 1.3))


def _ways() -> Iterator[Trial]:
    ways = [*itertools.product((Way.HTTP, Way.SCHEDULE, Way.SHARDS), _LOAD_AND_RESYNC), (Way.DIFF, FEW_CHANGED)]
    for way, change in ways:
        plain = Case(*_POSTGRES, MIXED, change)
        yield Trial(replace(plain, way=way), Near("plain run", plain, 1.3))
    for direction in _MAIN:
        whole = Case(*direction, _LARGE)
        yield Trial(replace(whole, way=Way.RESUME), Near("new load", whole, 0.5))


def _scale() -> Iterator[Trial]:
    for (direction, shape), change in itertools.product(((_POSTGRES, _LARGE), (_MYSQL, MIXED)), _LOAD_AND_RESYNC):
        small = Case(*direction, shape, change)
        yield _race(replace(small, shape=shape.times(10)), Near("a tenth", small, 12),
                    Near("a tenth", small, 1.1, memory=True))
    small = Case(*_POSTGRES, shapes.CURSOR_INDEX, Change("200 rows updated", updated=1e-4),
                 variant=Variant("cursor", {"cursor": "updated"}))
    yield Trial(replace(small, shape=small.shape.times(10), change=Change("200 rows updated", updated=1e-5)),
                Near("a tenth of the rows", small, 1.2))


def _heavy() -> Iterator[Trial]:
    for direction, change in itertools.product(_MAIN, (shapes.MANY_CHANGED, shapes.ALL_CHANGED, shapes.MASS_DELETE)):
        yield _race(Case(*direction, MIXED, change), Beats((peers.IN_PLACE_FLOOR,), 0))


SUITES: dict[str, list[Trial]] = {name: list(trials) for name, trials in {
    "Two million rows": _headline(),
    "Nine directions": _directions(),
    "Slow link": _link(),
    "Sizes": _sizes(),
    "Keys": _keys(),
    "Indexes and foreign keys": _shapes(shapes.INDEXED, shapes.FOREIGN_KEYS),
    "ODBC": _odbc(),
    "Contract keys": _features(),
    "Ways to run": _ways(),
    "Heavy changes": _heavy(),
    "Ten times the rows": _scale(),
}.items()}
