"""Random tables and random edits, held against a model that knows what each run has to write."""

import random
import shutil
import uuid
from collections import Counter

from harness.databases import DIRECTIONS
from harness.pair import Pair
from harness.servers import Mysql

ROUNDS = 4
LETTERS = ["a", "A", "á", " ", "\\", "''", '"', "\t", "\n", "N", "東", "🦀", "|", ","]


def text(rng):
    return "'" + "".join(rng.choices(LETTERS, k=rng.randrange(12))) + "'"


def day(rng):
    return f"{rng.randint(1000, 9999)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def clock(rng):
    return f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"


def identifier(rng):
    return f"'{uuid.UUID(int=rng.getrandbits(128), version=4)}'"


UUID = "uuid" if Mysql.is_mariadb() else "char(36)"
# Each makes an SQL literal. Two literals of a type are the same text only if they are the same value.
TYPES = {
    "smallint": lambda rng: str(rng.randint(-3, 3)),
    "bigint": lambda rng: str(rng.randint(1 - 2**63, 2**63 - 1)),
    "decimal(14,3)": lambda rng: f"{rng.randint(-10**12, 10**12) / 1000:.3f}",
    "double precision": lambda rng: repr(rng.randint(-10**8, 10**8) / 64),
    "boolean": lambda rng: rng.choice(["true", "false"]),
    "varchar(12)": text,
    "$text": text,
    "$bytes": lambda rng: f"$hex({rng.randbytes(rng.randrange(5)).hex()})",
    "date": lambda rng: f"'{day(rng)}'",
    "time": lambda rng: f"'{clock(rng)}'",
    "$timestamp": lambda rng: f"'{day(rng)} {clock(rng)}.{rng.randrange(10**6):06}'",
    UUID: identifier,
    "json": lambda rng: f"""'{{"k": [{rng.randrange(4)}, null]}}'""",
}
# The key's columns, each with its value as a function of the row's number.
KEYS = {
    "integer": {"k bigint": lambda n: str((n - 40) ** 3 * 1001)},
    "text": {"k varchar(20)": lambda n: f"'{'aZ_é9'[n % 5]}.{n}'"},
    "uuid": {f"k {UUID}": lambda n: identifier(random.Random(n))},
    "composite": {"k int": lambda n: str(n % 3), "k2 varchar(9)": lambda n: f"'{n // 3}'"},
    "none": {},
}


class Model:
    """What each side's table holds: for each row's number, its literals by column."""

    def __init__(self, rng, pair, rows):
        self.rng, self.pair, self.size = rng, pair, rows
        self.key = KEYS[rng.choice(list(KEYS))]
        self.types = {"word": "varchar(12)"}
        for number, kind in enumerate(rng.choices(list(TYPES), k=rng.randint(0, 6))):
            self.types[f"{'json' if kind == 'json' else 'c'}{number}"] = kind
        self.rows = {pair.source: {}, pair.dest: {}}
        self._create(pair.source)
        self._insert(pair.source, {2 * n: self._row() for n in range(rows)})
        pair.source.analyze("t")
        if rng.random() < 0.3:
            self._create(pair.dest)

    def expected_writes(self):
        source, dest = self.rows[self.pair.source], self.rows[self.pair.dest]
        if not self.key:
            have, want = (Counter({(n, *row.values()): self._copies(n) for n, row in side.items()})
                          for side in (dest, source))
            return (want - have).total(), 0, (have - want).total()
        return (len(source.keys() - dest.keys()), sum(source[n] != dest[n] for n in source.keys() & dest.keys()),
                len(dest.keys() - source.keys()))

    def mark_synced(self):
        self.rows[self.pair.dest] = {n: dict(row) for n, row in self.rows[self.pair.source].items()}

    def update(self, side):
        columns = list(self.types) if side is self.pair.source else ["word"]
        self._set(side, [(n, column, self._value(column))
                         for n in self._some(side) for column in [self.rng.choice(columns)]])

    def swap(self, side):
        numbers = self._some(side)
        words = [self.rows[side][n]["word"] for n in numbers]
        self._set(side, [(n, "word", word) for n, word in zip(numbers, reversed(words))])

    def insert(self, side):
        numbers = {self.rng.randrange(3 * self.size + 9) for _ in range(self.rng.randint(1, 20))}
        blank = {} if side is self.pair.source else dict.fromkeys(self.types, "null")
        self._insert(side, {n: self._row() | blank for n in sorted(numbers - self.rows[side].keys())})

    def delete(self, side):
        for n in (numbers := self._some(side)):
            del self.rows[side][n]
        side.sql(f"delete from t where n in ({', '.join(map(str, [-1, *numbers]))})")

    def update_most(self, side):
        word = text(self.rng)
        side.sql(f"update t set word = {word} where n % 7 > 0")
        for n, row in self.rows[side].items():
            row["word"] = word if n % 7 else row["word"]

    def roll_back(self, side):
        side.sql("begin; delete from t where n % 5 = 0; rollback")

    def tidy(self, side):
        side.sql({"postgres": self.rng.choice(["vacuum freeze t", "vacuum full t"]), "mysql": "optimize table t",
                  "sqlite": "vacuum"})

    def refill(self, side):
        """The source gets its rows again, in a truncated or a new table. The destination is left without."""
        rows, self.rows[side] = self.rows[side], {}
        if self.rng.random() < 0.5:
            side.sql({"postgres mysql": "truncate t", "sqlite": "delete from t"})
        else:
            side.sql("drop table t")
            self._create(side)
        if side is self.pair.source:
            self._insert(side, rows)

    def add_column(self, _):
        name = f"c{len(self.types)}"
        self.types[name] = "smallint"
        for side, rows in self.rows.items():
            value = str(self.rng.randint(1, 2))
            side.sql(f"alter table t add {name} smallint default {value}")
            for row in rows.values():
                row[name] = value

    def _copies(self, n):
        return 1 if self.key or n % 3 else 3

    def _value(self, column):
        return "null" if self.rng.random() < 0.15 else TYPES[self.types[column]](self.rng)

    def _row(self):
        return {column: self._value(column) for column in self.types}

    def _some(self, side):
        return self.rng.sample(sorted(self.rows[side]), min(len(self.rows[side]), self.rng.choice([1, 2, 20])))

    def _create(self, side):
        parts = [*self.key, "n int", *map(" ".join, self.types.items())]
        parts += [f"primary key ({', '.join(column.split()[0] for column in self.key)})"] if self.key else []
        side.sql(f"create table t ({', '.join(parts)})")

    def _insert(self, side, rows):
        self.rows[side].update(rows)
        tuples = [f"({', '.join([*(part(n) for part in self.key.values()), str(n), *row.values()])})"
                  for n, row in rows.items() for _ in range(self._copies(n))]
        side.sql(f"insert into t values {', '.join(tuples)}" if tuples else "")

    def _set(self, side, cells):
        for n, column, value in cells:
            self.rows[side][n][column] = value
        side.sql("; ".join(f"update t set {column} = {value} where n = {n}" for n, column, value in cells))


EDITS = [Model.update, Model.insert, Model.delete, Model.swap] * 3 + [
    Model.update_most, Model.roll_back, Model.tidy, Model.refill, Model.add_column]


def pytest_generate_tests(metafunc):
    """Every 18 seeds cover the nine directions, with a small table and with one that the store remembers."""
    metafunc.parametrize("seed", range(metafunc.config.getoption("seeds") or 2 * len(DIRECTIONS)))


def disturb_store(rng, store):
    """Sometimes the store is lost, or goes back to what it was."""
    old, roll = store.with_name("old-store"), rng.random()
    if roll < 0.15:
        for file in store.parent.glob(f"{store.name}*"):
            file.unlink()
        if roll < 0.1 and old.exists():
            shutil.copy(old, store)
    elif roll < 0.5:
        shutil.copy(store, old)


def test_every_run_writes_what_the_model_expects(seed, database, dbsync):
    rng, is_large = random.Random(seed), seed // len(DIRECTIONS) % 2
    direction = DIRECTIONS[seed % len(DIRECTIONS)]
    pair = Pair(dbsync, *map(database, direction), table="t", allowEmptySource=True)
    model = Model(rng, pair, 2500 if is_large else rng.choice([0, 1, 7, 40]))
    print(direction, list(model.key), model.types)
    for number in range(ROUNDS + 1):
        if number == 0 or not is_large:
            pair.keys["chunk"] = {"size": rng.choice([170, 1000, 10**6] if is_large else [1, 2, 9, 1000]),
                                  "threads": rng.randint(1, 4)}
        for edit in rng.choices(EDITS, k=rng.randint(1, 3) if number else 0):
            side = rng.choice([pair.source, pair.source, pair.dest])
            print(f"round {number}: {edit.__name__} in the {'source' if side is pair.source else 'destination'}")
            edit(model, side)
        expected = model.expected_writes()
        assert pair.diff("--full") == expected
        assert pair.sync().writes == expected
        model.mark_synced()
        if number == 0 and is_large and model.key and "sqlite" not in direction:
            assert pair.is_remembered()
        disturb_store(rng, dbsync.store)
    pair.assert_idle()
