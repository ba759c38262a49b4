"""A random source, destination and contract, with the rules that real databases have around their tables."""

from dataclasses import dataclass, field

ROWS = 12
OWN_ROW = 90  # The key of a row that only the destination has.
ACTIONS = ["cascade", "cascade", "set null", "no action"]
FILTERS = {"id < 9": lambda row: row["id"] < 9, "n % 2 = 0": lambda row: row["n"] % 2 == 0}


@dataclass
class Reference:
    """A foreign key on the column `ref`."""

    parent: str
    column: str
    on_delete: str
    on_update: str
    in_source: bool = True

    def clause(self):
        return (f"foreign key (ref) references {self.parent} ({self.column})"
                f" on delete {self.on_delete} on update {self.on_update}")


@dataclass
class Table:
    name: str
    reference: Reference | None = None
    is_generated: bool = False  # It has the column `folded`, which is computed from `secret`.
    is_partitioned: bool = False
    ancestor: "Table | None" = None
    in_source: bool = True
    in_dest: bool = True
    keys: dict = field(default_factory=dict)  # Of its entry in the contract.

    @property
    def refers_to_secret(self):
        return self.reference is not None and self.reference.column == "secret"

    def definition(self, engine, is_dest):
        if self.ancestor:
            return f"create table {self.name} (primary key (id)) inherits ({self.ancestor.name})"
        unique = "" if self.is_partitioned else " unique"
        parts = ["id int primary key", f"code int{unique}", "n int not null", f"secret varchar(60){unique}",
                 "ref varchar(60)" if self.refers_to_secret else "ref int"]
        parts += ["folded varchar(60) generated always as (lower(secret)) stored"] * self.is_generated
        parts += ["own int"] * is_dest
        clauses = [self.reference.clause()] if self.reference and (is_dest or self.reference.in_source) else []
        if not self.is_partitioned:
            return f"create table {self.name} ({', '.join(parts + clauses)})"
        create = f"create table {self.name} ({', '.join(parts)}) partition by range (id)"
        if engine == "mysql":
            return f"{create} (partition low values less than (6), partition high values less than maxvalue)"
        return "; ".join([create, f"create table {self.name}_low partition of {self.name} for values from (0) to (6)",
                          f"create table {self.name}_high partition of {self.name} default",
                          *(f"alter table {self.name}_{half} add {clause}"
                            for clause in clauses for half in ("low", "high"))])


class RandomDatabase:
    """With `is_plain`, nothing in it gives a run a reason to fail."""

    def __init__(self, rng, engine):
        self.rng, self.engine, self.is_plain = rng, engine, rng.random() < 0.3
        self.tables, self.triggers, self.keys = {}, [], {}
        self.trigger_writes = set()  # The tables and columns that the destination's triggers write.
        is_made = rng.random() < 0.75
        if is_made and self._rarely():
            self._add(Table("lookup", in_source=False))
        for number in range(rng.randint(2, 4)):
            self._add_synced(f"t{number}", is_made and (self.is_plain or rng.random() < 0.9))
        if engine == "postgres" and rng.random() < 0.35:
            self._add_heirs()
        if is_made:
            self._add_surroundings()
        if self._rarely():
            self.keys["cascades"] = "allow"

    @property
    def synced(self):
        return [table for table in self.tables.values() if table.in_source]

    def contract(self):
        entries = [{"table": table.name, **table.keys} for table in self.synced if table.keys]
        return {**self.keys, "tables": ["*", *entries], "allowEmptySource": True}

    def mask(self, table):
        table.keys["mask"] = {"secret": self.rng.choice(["hash", "email"])}

    def mask_of(self, table, column):
        """The mask that the contract gives a column, itself or through what the column repeats."""
        if column == "ref":
            declaring = table.ancestor or table
            is_secret = declaring.refers_to_secret
            return self.mask_of(self.tables[declaring.reference.parent], "secret") if is_secret else None
        return (table.ancestor or table).keys.get("mask", {}).get(column)

    def insert(self, table, key, is_dest=False):
        """A statement that the server may refuse."""
        reference = (table.ancestor or table).reference
        ref = "null"
        if reference and self.rng.random() < 0.85 and not (is_dest and reference.column == "secret"):
            target = self.rng.randint(1, ROWS if reference.parent != table.name else min(key, ROWS))
            ref = f"(select * from (select {reference.column} from {reference.parent} where id = {target}) parent)"
            ref = str(target) if reference.parent == "lookup" else ref
        secret = "null" if is_dest else self.secret(table, key)
        return (f"insert into {table.name} (id, code, n, secret, ref)"
                f" values ({key}, {100 + key}, {self.rng.randrange(4)}, {secret}, {ref})")

    def secret(self, table, number):
        return f"'Plain-{(table.ancestor or table).name}-{number}'"

    def edit(self):
        """Statements for the source, which stand or fall together."""
        table, (one, other) = self.rng.choice(self.synced), self.rng.sample(range(1, ROWS + 1), 2)
        one, other = (one + 20, other + 20) if table.ancestor else (one, other)
        update = f"update {table.name} set"
        choices = [[f"delete from {table.name} where id = {one}"]] * 3 + [
            [self.insert(table, self.rng.randint(40, 49) + 10 * bool(table.ancestor))],
            [f"{update} n = n + 1 where id in ({one}, {other})"],
            [f"{update} ref = null where id = {one}"],
            [f"{update} secret = {self.secret(table, self.rng.randrange(200, 900))} where id = {one}"],
            [f"{update} code = -1 where id = {one}", f"{update} code = {100 + one} where id = {other}",
             f"{update} code = {100 + other} where id = {one}"]]
        return self.rng.choice(choices)

    def _rarely(self, chance=0.25):
        return not self.is_plain and self.rng.random() < chance

    def _add(self, table):
        self.tables[table.name] = table
        return table

    def _reference(self, parents, columns):
        parent = self.rng.choice(parents)
        column = self.rng.choice(columns if parent.in_source else ["id"])
        return Reference(parent.name, column, self.rng.choice(ACTIONS), self.rng.choice(ACTIONS),
                         parent.in_source and (column == "secret" or not self._rarely()))

    def _add_synced(self, name, in_dest):
        table = Table(name, is_generated=self.rng.random() < 0.4, in_dest=in_dest)
        table.is_partitioned = self.engine != "sqlite" and self.rng.random() < 0.2
        parents = [other for other in [*self.tables.values(), table] if not other.is_partitioned
                   and (other.in_dest or not in_dest)]
        if parents and self.rng.random() < 0.8 and not (table.is_partitioned and self.engine == "mysql"):
            table.reference = self._reference(parents, ["id"] if self.is_plain else ["id", "id", "code", "secret"])
        if self._rarely(0.35):
            table.keys["mode"] = self.rng.choice(["upsert", "append"])
        if self._rarely():
            table.keys["where"] = self.rng.choice(list(FILTERS))
        if self.rng.random() < 0.3:
            self.mask(table)
        self._add(table)

    def _add_heirs(self):
        ancestors = [table for table in self.synced if not table.is_partitioned]
        for ancestor in self.rng.sample(ancestors, min(len(ancestors), 1)):
            self._add(Table(f"{ancestor.name}_heir", ancestor=ancestor, in_dest=ancestor.in_dest,
                            is_generated=ancestor.is_generated))
            if ancestor.in_dest and self.rng.random() < 0.5:
                self._add(Table(f"{ancestor.name}_local", ancestor=ancestor, in_source=False))

    def _add_surroundings(self):
        made = [table for table in self.synced if table.in_dest and not table.ancestor]
        parents = [table for table in made if not table.is_partitioned]
        if parents and self._rarely(0.5):
            self._add(Table("outsider", self._reference(parents, ["id", "code"]), in_source=False))
        if parents and "lookup" in self.tables:  # A chain that leaves the contract, and may come back.
            self.tables["lookup"].reference = self._reference(parents[:1], ["id"])
        if made and self.rng.random() < 0.4:
            self._add(Table("journal", in_source=False))
            self._add_trigger(self.rng.choice(made), "journal", "id = 1")
        if len(made) > 1 and self._rarely():
            table, target = self.rng.sample(made, 2)
            self._add_trigger(table, target.name, self.rng.choice(["id = 2", f"id = {OWN_ROW}"]))

    def _add_trigger(self, table, target, condition):
        name, event = f"on_{len(self.triggers)}", self.rng.choice(["insert", "update", "delete"])
        body = f"update {target} set n = n + 2 where {condition};"
        head = f"trigger {name} after {event} on {table.name}"
        self.trigger_writes.add((target, "n"))
        if self.engine != "postgres":
            return self.triggers.append(f"create {head} for each row begin {body} end")
        head = f"constraint {head} initially deferred" if self.rng.random() < 0.5 else head
        self.triggers.append(f"create function {name}() returns trigger language plpgsql as $$ begin {body}"
                             f" return null; end $$; create {head} for each row execute function {name}()")
