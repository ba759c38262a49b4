"""Whole random databases: a run is exact, writes nothing else and leaks nothing, or it fails and changes nothing."""

import contextlib
import dataclasses
import hmac
import random

from harness.databases import ENGINES, SQL_ERRORS
from harness.pair import Pair
from random_database import FILTERS, OWN_ROW, ROWS, RandomDatabase

ROUNDS = 3
COLUMNS = ("id", "code", "n", "secret", "ref")


def pytest_generate_tests(metafunc):
    metafunc.parametrize("engine", ENGINES)
    metafunc.parametrize("seed", range(metafunc.config.getoption("seeds") or 25))


class Side:
    """One open connection, since a seed runs hundreds of statements."""

    def __init__(self, database, stack):
        self.engine = database.engine
        self.cursor = stack.enter_context(contextlib.closing(database.connect())).cursor()
        if self.engine == "sqlite":
            self.run("pragma foreign_keys = on", "pragma synchronous = off")

    def run(self, *statements):
        for statement in statements:
            self.cursor.execute(statement)

    def attempt(self, *statements):
        try:
            self.run("begin", *statements, "commit")
        except SQL_ERRORS:
            self.run("rollback")

    def tables(self):
        self.run({"postgres": "select relname from pg_class where relnamespace = 'public'::regnamespace"
                              " and relkind in ('r', 'p') and not relispartition",
                  "mysql": "show tables", "sqlite": "select name from sqlite_schema where type = 'table'"}[self.engine])
        return [name for (name,) in self.cursor.fetchall()]

    def rows(self, table, only=True):
        self.run(f"select * from {'only' if only and self.engine == 'postgres' else ''} {table}")
        names, rows = [column[0] for column in self.cursor.description], self.cursor.fetchall()
        by_key = {row[0]: dict(zip(names, row)) for row in rows}
        assert len(by_key) == len(rows), f"{table} has a key twice"
        return by_key

    def contents(self, model):
        partitioned = {table.name for table in model.tables.values() if table.is_partitioned}
        return {name: self.rows(name, only=name not in partitioned) for name in self.tables()}


def build(model, source, dest):
    for table in model.synced:
        source.run(table.definition(model.engine, is_dest=False))
        first = 21 if table.ancestor else 1
        source.run("begin", *(model.insert(table, key) for key in range(first, first + ROWS)), "commit")
    lookup = model.tables.get("lookup")
    for table in model.tables.values():
        if table is lookup:
            dest.run(*early_lookup(model, lookup))
        elif table.in_dest:
            dest.run(table.definition(model.engine, is_dest=True))
            fill(model, table, source, dest)
    if lookup and lookup.reference:
        if model.engine != "sqlite":
            dest.run(f"alter table lookup add {lookup.reference.clause()}")
        dest.attempt(f"update lookup set ref = id where id in (select id from {lookup.reference.parent})")
    dest.run(*model.triggers)


def early_lookup(model, lookup):
    """It comes before the table that it refers to, which only SQLite allows."""
    is_bound = model.engine == "sqlite"
    rows = ", ".join(f"({key}, 0)" for key in range(1, ROWS + 1))
    table = lookup if is_bound else dataclasses.replace(lookup, reference=None)
    return [table.definition(model.engine, is_dest=True),
            *["pragma foreign_keys = off"] * is_bound, f"insert into lookup (id, n) values {rows}",
            *["pragma foreign_keys = on"] * is_bound]


def fill(model, table, source, dest):
    """A synced table starts as a copy without the secrets, and may have a row of its own."""
    if table.in_source:
        rows = [(row["id"], row["code"], row["n"], None if table.refers_to_secret else row["ref"], row["id"])
                for row in source.rows(table.name, only=not table.is_partitioned).values()]
        values = ", ".join(map(str, sorted(rows))).replace("None", "null")
        dest.attempt(f"insert into {table.name} (id, code, n, ref, own) values {values}")
    keys = [OWN_ROW] * (model.rng.random() < 0.5) if table.in_source else [71] if table.ancestor else range(1, 7)
    for key in keys:
        dest.attempt(model.insert(table, key, is_dest=True))


def masked(value, mask, key):
    if value is None or mask is None:
        return value
    digest = hmac.digest(key.encode(), value.encode(), "sha256")
    word = "".join("abcdefghijklmnopqrstuvwxyz234567"[byte % 32] for byte in digest[:16])
    return word + "@example.invalid" * (mask == "email")


def wanted_rows(model, table, source_rows, mask_key):
    """The source's rows in scope, as they must arrive."""
    in_scope = FILTERS.get(table.keys.get("where"), lambda row: True)
    masks = {column: model.mask_of(table, column) for column in COLUMNS}
    return {key: {column: masked(row[column], masks[column], mask_key) for column in COLUMNS}
            for key, row in source_rows.items() if in_scope(row)}


def check_table(model, table, wanted, before, after):
    mode, in_scope = table.keys.get("mode", "mirror"), FILTERS.get(table.keys.get("where"), lambda row: True)
    written = {key: row for key, row in wanted.items() if mode != "append" or key not in before}
    may_cascade = "cascades" in model.keys and table.reference is not None
    for key, row in wanted.items():
        assert key in after, f"wrong rows: {table.name} lacks {row}"
        found = {column: after[key][column] for column in COLUMNS}
        assert key not in written or found == row, f"wrong rows: {table.name} has {found} for {row}"
    is_mirror = table.in_source and mode == "mirror"
    doomed = {key for key, row in before.items() if is_mirror and in_scope(row) and key not in wanted}
    assert not doomed & after.keys(), f"wrong rows: {table.name} keeps {doomed & after.keys()}"
    assert after.keys() <= before.keys() | wanted.keys(), f"wrong rows: {table.name} has gained some of {after.keys()}"
    for key in before.keys() - doomed:
        assert key in after or may_cascade, f"stray write: {table.name} has lost {before[key]}"
        free = {column for name, column in model.trigger_writes if name in (table.name, (table.ancestor or table).name)}
        free |= {*COLUMNS, "folded"} if key in written else {"ref"} if may_cascade else set()
        changed = {column for column, value in after.get(key, {}).items() if value != before[key][column]} - free
        assert not changed, f"stray write: {table.name} has {after[key]} for {before[key]}"


def check_secrets(model, text):
    for table in model.synced:
        planted = f"plain-{table.name}-"
        assert not (model.mask_of(table, "secret") and planted in text.lower()), f"leak: of {table.name}.secret"


def test_a_run_is_exact_and_confidential_or_changes_nothing(engine, seed, database, dbsync):
    model = RandomDatabase(random.Random(f"{engine} {seed}"), engine)
    pair = Pair(dbsync, database(engine), database(engine))
    source, dest = Side(pair.source, dbsync), Side(pair.dest, dbsync)
    build(model, source, dest)
    print(*model.tables.values(), *model.triggers, sep="\n")
    is_masked_late = False
    for number in range(ROUNDS):
        for _ in range(model.rng.randint(1, 4) if number else 0):
            source.attempt(*(statements := model.edit()))
            print(statements)
        if number == ROUNDS - 1 and not model.is_plain and model.rng.random() < 0.3:
            model.mask(model.rng.choice([table for table in model.synced if not table.ancestor]))
            is_masked_late = True
        pair.keys = model.contract()
        before, result = dest.contents(model), pair.run()
        after = dest.contents(model)
        print(f"round {number}: {pair.keys}: status {result.status} {result.stderr}")
        stored = b"" if is_masked_late else b"".join(file.read_bytes() for file in dbsync.folder.glob("store.db*"))
        check_secrets(model, result.stdout + result.stderr + stored.decode(errors="replace"))
        if result.status:
            assert result.status == 1 and not model.is_plain, f"refused: {result.stderr}"
            assert after == before, "stray write: a run that failed has changed the destination"
            continue
        check_secrets(model, str(after))
        source_rows = source.contents(model)
        for table in model.tables.values():
            wanted = wanted_rows(model, table, source_rows.get(table.name, {}), pair.environment["DBSYNC_MASK_KEY"])
            check_table(model, table, wanted, before.get(table.name, {}), after[table.name])
