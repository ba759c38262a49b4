"""The tables of types in the manual are what dbsync does."""

from pathlib import Path

import pytest

from harness.databases import DIRECTIONS, ENGINES
from harness.pair import Pair

MANUAL = Path(__file__).parents[2] / "docs" / "types.md"
LINES = [cells for line in MANUAL.read_text().splitlines()
         if (cells := [cell.strip(" `") for cell in line.strip("|").split("|")])[0] in ENGINES]
MISFITS = [cells for cells in LINES if cells[1] in ENGINES]
ROWS = [cells for cells in LINES if cells not in MISFITS]


@pytest.mark.parametrize("direction", DIRECTIONS, ids="-to-".join)
def test_new_columns_have_the_documented_types(direction, database, dbsync):
    source, dest = direction
    rows = [row for row in ROWS if row[0] == source]
    wanted = [{"same": row[1], "none": ""}.get(cell := row[2 + ENGINES.index(dest)], cell) for row in rows]
    pair = Pair(dbsync, database(source), database(dest))
    pair.source.sql(f"create table t ({', '.join(f'c{i} {row[1]} null' for i, row in enumerate(rows))})")
    pair.run().expect(0)

    (table,) = pair.start(command="check").wait().expect(0).job["Tables"]
    assert len(rows) > 5 and not table["Created"]
    assert [column["DestType"] for column in table["Columns"]] == wanted


@pytest.mark.parametrize("source, dest, value, transform", MISFITS)
def test_a_value_that_does_not_fit_has_the_documented_way_out(source, dest, value, transform, database, dbsync):
    pair = Pair(dbsync, database(source), database(dest))
    pair.source.sql(f"create table t as select 1 as id, {value} as v")
    pair.fails("t.v", "does not fit", "text column" if transform.startswith("cast") else transform)
    pair.keys["transform"] = {"v": transform}
    pair.comparisons = [{"source": f"select {transform} from t", "dest": "select v from t"}]
    pair.settle()
