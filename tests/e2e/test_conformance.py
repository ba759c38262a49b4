"""Holds every driver to the cases under conformance/. docs/testing.md describes their keys."""

import contextlib
import random
from pathlib import Path

import pytest
import yaml

from harness.compare import difference
from harness.databases import ENGINES, SQL_ERRORS
from harness.dialect import translate
from harness.grants import LeastPrivilegePair
from harness.pair import Pair
from harness.servers import Mysql

CASES = Path(__file__).with_name("conformance")
KEY = 90210  # Of the row that an error has to name.


def directions(case):
    sources, dests = (case.get(side, " ".join(ENGINES)).split() for side in ("from", "to"))
    pairs = [(source, dest) for source in sources for dest in dests if dest != "same"]
    pairs += [(source, source) for source in sources if "same" in dests]
    return [pair for pair in pairs if "mysql" not in pair or case.get("mariadb") in (None, Mysql.is_mariadb())]


def through_odbc(pairs):
    return [pair for engine in ENGINES if (engine, engine) in pairs
            for pair in ((f"odbc-{engine}", engine), (engine, f"odbc-{engine}"))]


def trials(case, options):
    """Each is a source, a destination and its user. A sample has other ones for each case and commit."""
    native = [pair for pair in directions(case) if options.engine in (None, *pair)]
    odbc = [(*pair, "admin") for pair in through_odbc(native) if case.get("odbc")]
    granted = [(*pair, "writer") for pair in native if pair[1] != "sqlite" and not case.get("admin")]
    native = [(*pair, "admin") for pair in native]
    if options.thorough:
        return native + granted + odbc
    choice = random.Random(f"{options.sample} {case.get('name') or case['type']}")
    if options.engine:
        return choice.sample(native + granted, min(1, len(native)))
    first = choice.sample(granted, min(1, len(granted)))
    return first + choice.sample(native, min(2 - len(first), len(native))) + choice.sample(odbc, min(1, len(odbc)))


def pytest_generate_tests(metafunc):
    """Gives each test the cases in the folder that its name ends with."""
    parameters = []
    for path in sorted((CASES / metafunc.function.__name__.removeprefix("test_")).glob("*.yaml")):
        for case in yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader):
            for source, dest, user in trials(case, metafunc.config.option):
                name = f"{path.stem}: {case.get('name') or case['type']}: {source}-to-{dest}"
                name += "" if user == "admin" else f"-as-{user}"
                parameters.append(pytest.param(case, source, dest, user, id=name))
    metafunc.parametrize("case, source, dest, user", parameters)


@pytest.fixture
def pair(source, dest, user, database, dbsync):
    return (Pair if user == "admin" else LeastPrivilegePair)(dbsync, database(source), database(dest))


def literals(case, key, engine):
    return translate(case[key], engine).split(" | ") if translate(case.get(key, ""), engine) else []


def fill(database, values, first_key=KEY):
    rows = "; ".join(f"insert into items values ({key}, {value})" for key, value in enumerate(values, first_key))
    database.sql(f"delete from items; {rows}")


def create(database, case, column, column_type):
    database.sql(case.get("setup", ""))
    database.sql(f"create table items (id int primary key, {column} {translate(column_type, database.engine)})")


def column_of(case):
    return "json_cargo" if case.get("json") else "cargo"


def spelled_out(database, case, column):
    """The values as their own engine shows them, with nothing lost."""
    cell = case.get("exact") or {"postgres": "{0}::text", "mysql": "cast({0} as binary)", "sqlite": "typeof({0}), {0}"}
    cell = "{0}" if case.get("json") else translate(cell, database.engine)
    return database.query(f"select id, {cell.format(column)} from items")


def assert_alike(first, second, case, column):
    wrong = difference(*spelled_out(first, case, column), spelled_out(second, case, column)[1])
    assert not wrong, wrong


def test_types(case, source, dest, pair, database, dbsync):
    """Values reach a new table, move between its rows, and come back unchanged into a table like their first."""
    column = column_of(case)
    values = [*literals(case, "values", pair.source.engine), "null"]
    pair.comparisons = ["select id from items"] if case.get("opaque") else None
    create(pair.source, case, column, case["type"])
    fill(pair.source, values)
    first = pair.run()
    if first.status and pair.dest.engine in case.get("may_fail", ""):
        pair.assert_failed(first, {}, "items", column, str(KEY)[:-1])
        return
    assert first.expect(0).writes == (len(values), 0, 0)
    pair.assert_synced()
    pair.assert_idle()
    fill(pair.source, values[1:] + values[:1])
    assert pair.sync().writes == (0, len(values), 0)
    if source == dest:
        assert_alike(pair.source, pair.dest, case, column)
    home = database(pair.source.engine)
    create(home, case, column, case["type"])
    dbsync.sync(dbsync.contract(pair.dest, home, "back", table="items"))
    assert_alike(pair.source, home, case, column)


def test_conversions(case, pair):
    """Into a column of another type, a value arrives exactly or fails the run, both as an insert and an update."""
    pair.keys["table"], column = "items", column_of(case)
    create(pair.source, case, column, case["source"])
    create(pair.dest, case, column, case["dest"])
    if "compare" in case:
        pair.comparisons = [case["compare"]]
    fitting = literals(case, "fit", pair.source.engine)
    fill(pair.source, fitting)
    assert pair.settle().writes == (len(fitting), 0, 0)
    for number, value in enumerate(literals(case, "misfit", pair.source.engine)):
        values = [*fitting, value] if number % 2 else [value, *fitting[1:]]
        fill(pair.source, values)
        pair.fails("items", column, str(KEY + values.index(value)))


class Scenario(contextlib.ExitStack):
    """Each public method is a step."""

    def __init__(self, pair):
        super().__init__()
        self._pair, self._open = pair, None
        self.source, self.dest, self.both, self.contract = pair.source.sql, pair.dest.sql, pair.both, pair.keys.update

    def begin(self, statement):
        self._open = self.enter_context(contextlib.closing(self._pair.source.connect())).cursor()
        self._open.execute("begin")
        self._open.execute(translate(statement, self._pair.source.engine))

    def commit(self):
        self._open.execute("commit")

    def sync(self, writes=None):
        result = self._pair.settle()
        assert writes is None or list(result.writes) == writes

    def reports(self, words):
        result = self._pair.settle()
        assert all(word in result.stdout + result.stderr for word in words), result

    def diff(self, writes):
        before = self._pair.dest.contents()
        assert list(self._pair.diff()) == writes
        assert self._pair.dest.contents() == before

    def fails(self, words):
        self._pair.fails(*map(str, words))

    def sync_or_fail(self, words):
        before, result = self._pair.dest.contents(), self._pair.run()
        if result.status:
            self._pair.assert_failed(result, before, *map(str, words))
        else:
            self._pair.assert_synced()
            self._pair.assert_idle()

    def finds(self, expectations):
        for query, rows in expectations.items():
            names, found = self._pair.dest.query(query)
            assert not difference(names, list(map(tuple, rows)), found), f"{query}: {found}"

    def refuses(self, statement):
        with pytest.raises(SQL_ERRORS):
            self.dest({"sqlite": "pragma foreign_keys = on", " ".join(ENGINES): statement})

    def hides(self, secret):
        for arguments in (["diff"], ["diff", "--format", "csv"], ["run"]):
            result = self._pair.dbsync(*arguments, self._pair.contract(), **self._pair.environment)
            assert result.status < 2 and secret not in result.stdout + result.stderr, result
        assert secret not in str(self._pair.dest.contents())
        assert not any(secret.encode() in file.read_bytes() for file in self._pair.dbsync.folder.glob("store.db*"))

    def items(self, count):
        assert len(self._pair.sync().job["Items"]) == count


def test_scenarios(case, pair):
    pair.keys.update(case.get("contract", {}))
    pair.comparisons = case.get("equal")
    with Scenario(pair) as scenario:
        for number, step in enumerate(case["steps"], 1):
            print(f"step {number}: {str(step)[:200]}")
            if isinstance(step, str):
                getattr(scenario, step)()
            else:
                ((name, argument),) = step.items()
                getattr(scenario, name)(argument)
