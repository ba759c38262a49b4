"""Contracts that meet in one server: under one id, or in one table."""

import json

import pytest

from harness.waiting import wait_until

NOW = {"once": "2000-01-01"}
NEVER = {"once": "2100-01-01"}


@pytest.mark.parametrize("restarts", [False, True])
def test_a_file_keeps_its_pause_while_its_id_is_wrong(serve, pair, tmp_path, restarts):
    folder, sides = tmp_path / "contracts", pair()
    folder.mkdir()
    (folder / "a.json").write_text(json.dumps(pair().contract("a", schedule=NEVER)))
    (folder / "b.json").write_text(json.dumps(sides.contract("b", schedule=NEVER)))
    service = serve("--contracts", folder)
    service.api("POST", "schedules/b/pause")
    for name in ("a", "b", "a", "renamed"):
        (folder / "b.json").write_text(json.dumps(sides.contract(name, schedule=NOW)))
        wait_until(lambda: bool(service.api("GET", "status")["BrokenFiles"]) == (name == "a"), "the file to be read")
        if restarts:
            service.restart()
        assert service.schedules()["b" if name == "a" else name]["Status"] == "paused"
    assert not sides.dest.tables()


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_only_its_own_run_mends_a_failing_schedule(serve, pair, database, store):
    service, sides = serve("--history", "2", "--store", database(store).url()), pair()
    service.api("PUT", "schedules/a", sides.contract("a", table="u", schedule=NOW))
    service.wait("a", "error")
    other = pair()
    for error in ("no table u", "last run failed", "last run failed"):
        assert service.api("POST", "sync", other.contract("a"))["Status"] == service.job("a")["Status"] == "done"
        status = service.api("GET", "status")
        assert status["Status"] == "error" and error in status["Errors"]["a"]
        assert service.api("GET", "schedules/a")["Status"] == "failing"
        assert 'dbsync_last_run_failed{id="a"} 1' in service.request("GET", "/metrics").text
    sides.source.sql("create table u (id int primary key)")
    run = service.api("POST", "schedules/a/run")["RunID"]
    assert service.wait("a", "done")["RunID"] == run
    wait_until(lambda: service.api("GET", "status")["Status"] == "ok", "the status to follow")


@pytest.fixture
def rivals(pair):
    """Two sources with different rows, and one destination."""
    first, second = pair(), pair()
    second.source.sql("update t set id = id + 100")
    second.dest = first.dest
    return first, second


def test_a_schedule_keeps_its_rows_on_every_node_until_it_is_removed(serve, rivals, database):
    store, (first, second) = database("postgres"), rivals
    home, other = (serve("--store", store.url()) for _ in range(2))
    home.api("PUT", "schedules/a", first.contract("a", schedule=NOW))
    home.wait("a", "done")
    home.api("POST", "schedules/a/pause")
    for name in ("b", "a"):
        assert "a fills the same rows" in other.api("POST", "sync", second.contract(name), 422)["Error"]
    assert first.dest.value("select max(id) from t") == 10
    home.api("DELETE", "schedules/a")
    assert other.api("POST", "sync", second.contract("b"))["Deleted"] == 10


def test_a_request_keeps_its_rows_until_its_id_is_given_another_source(serve, rivals):
    service, (first, second) = serve(), rivals
    service.api("POST", "sync", first.contract("a"))
    assert "a fills the same rows" in service.api("POST", "sync", second.contract("b"), 422)["Error"]
    assert service.api("POST", "sync", second.contract("a"))["Deleted"] == 10


def test_of_two_schedules_that_are_due_together_one_is_refused(serve, rivals, tmp_path):
    (folder := tmp_path / "contracts").mkdir()
    for name, sides in zip("ab", rivals):
        (folder / f"{name}.json").write_text(json.dumps(sides.contract(name, schedule=NOW)))
    service = serve("--contracts", folder)
    wait_until(lambda: service.runs("a") and service.runs("b"), "both runs")
    assert sorted(service.job(name)["Status"] for name in "ab") == ["done", "error"]
