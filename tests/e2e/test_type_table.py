"""The table of types in the manual is what dbsync does."""

from pathlib import Path

import pytest

from harness.databases import DIRECTIONS, ENGINES
from harness.pair import Pair

MANUAL = Path(__file__).parents[2] / "docs" / "types.md"
ROWS = [cells for line in MANUAL.read_text().splitlines()
        if (cells := [cell.strip(" `") for cell in line.strip("|").split("|")])[0] in ENGINES]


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
