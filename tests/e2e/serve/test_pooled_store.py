"""The PostgreSQL store behind PgBouncer in transaction mode."""

import contextlib

import pytest

from harness.pooler import Pooler


@pytest.mark.parametrize("size", [1, 3])
def test_nodes_share_a_pooled_store_and_leave_nothing_in_its_sessions(serve, servers, database, pair, size):
    store, sides, held = database("postgres"), pair(), pair(blocked=True)
    store.sql(f"alter database {store.name} set bytea_output = escape")
    with Pooler(store.server, size=size) as pooler:
        first, second = (serve("--store", store.url(port=pooler.port), "--lease", "2s") for _ in range(2))
        first.api("PUT", "schedules/a", sides.contract("a", schedule={"once": "2000-01-01"}))
        assert second.wait("a", "done")["Inserted"] == 10
        assert first.api("POST", "sync", pair().contract("b"))["Inserted"] == 10
        assert "é" in first.api("POST", "sync", sides.contract("c", table="é"), 422)["Error"]
        assert "é" in second.job("c")["Error"]

        held.start(first, "d")
        assert not store.rows("select 1 from pg_locks where locktype = 'advisory' and database ="
                              " (select oid from pg_database where datname = current_database())")
        first.running.kill()
        assert "died" in second.wait("d", "error")["Error"]

        with contextlib.closing(pooler.connect(store.name)) as client:
            for _ in range(2 * size):
                assert not pooler.execute(client, "select name from pg_settings where source = 'session'"
                                                  " and name not in ('application_name', 'client_encoding')")
