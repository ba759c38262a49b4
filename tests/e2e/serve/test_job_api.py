"""Running, following and cancelling jobs over HTTP, and stopping the server."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.program import ROOT
from harness.service import Service
from harness.waiting import wait_until


def test_the_openapi_file_and_the_server_have_the_same_routes(serve, pair, openapi):
    routed = re.findall(r'{"([A-Z]+)", "(/[^"]*)"', (ROOT / "src/service/http/router.cpp").read_text())
    documented = {(method, re.sub(r"{\w+}", "*", path)) for method, path in openapi.operations}
    assert documented == {*routed, ("GET", "/"), ("GET", "/status")}

    service, contract = serve(), pair().contract("a", schedule={"once": "2100-01-01"})
    service.api("PUT", "schedules/a", contract)
    for method, path in sorted(openapi.operations, key=lambda operation: operation[0] == "DELETE"):
        answer = service.request(method, re.sub(r"{\w+}", "a", path), None if method == "GET" else contract)
        assert answer.status == (409 if path.endswith("/cancel") else 200), (method, path, answer.text)
        wait_until(lambda: service.job("a")["EndTime"], "the run to end")


def test_jobs_are_listed_with_their_latest_counts(serve, pair):
    service, first, second = serve(), pair(), pair()
    answer = service.api("POST", "sync", first.contract("é: 1", chunk={"size": 4}))
    assert (answer["JobID"], answer["Status"], answer["Transferred"], answer["Chunked"]) == ("é: 1", "done", 10, True)
    assert first.dest.contents() == first.source.contents()
    service.api("POST", "sync", "".join(f"{key}: {value}\n" for key, value in second.contract("b").items()))
    service.api("POST", "sync", second.contract("b"))

    for _ in range(2):
        jobs = service.api("GET", "job/b,%C3%A9:%201")["Jobs"]
        assert [(job["ID"], job["Progress"]["Transferred"]) for job in jobs] == [("b", 0), ("é: 1", 10)]
        assert jobs[1] == answer and service.api("GET", "jobs")["Jobs"] == jobs
        service.restart()
    assert "Items" not in service.api("GET", "jobs?items=false")["Jobs"][0]
    for route in ("job/absent", "job/b,absent", "history/absent", "schedules/absent", "nowhere"):
        service.api("GET", route, status=404)
    service.api("DELETE", "jobs", status=405)


def test_history_is_paged_and_bounded(serve, pair):
    service, contract = serve("--history", "5"), pair().contract("a")
    newest_first = [service.api("POST", "sync", contract)["RunID"] for _ in range(7)][::-1]
    first = service.api("GET", "history/a?limit=3")
    second = service.api("GET", f"history/a?limit=3&before={first['Next']}")
    assert [run["RunID"] for run in first["Items"] + second["Items"]] == newest_first[:5]
    assert second["Next"] is None
    service.api("GET", "history/a?limit=0", status=400)


def test_a_failed_job_is_an_error_until_its_id_succeeds(serve, pair):
    service, sides = serve(), pair()
    failed = service.api("POST", "sync", sides.contract("a", table="later"), status=422)
    assert failed["Status"] == "error" and "later" in failed["Error"]
    summary = service.api("GET", "status")
    assert (summary["Status"], summary["Errors"]) == ("error", {"a": failed["Error"]})
    assert 'dbsync_runs_total{status="error"} 1' in service.request("GET", "/metrics").text
    service.api("POST", "sync", sides.contract("a"))
    summary = service.api("GET", "status")
    assert (summary["Status"], summary["Transferred"]) == ("ok", {"a": 10})


def test_waiting_callers_hold_up_nobody_and_the_queue_is_bounded(serve, pair):
    service, sides = serve("--workers", "1", "--queue", "20"), pair(blocked=True)
    sides.start(service, "first")
    with ThreadPoolExecutor(20) as callers:
        answers = [callers.submit(service.request, "POST", "/v1/api/sync", sides.contract(f"w{n}")) for n in range(20)]
        wait_until(lambda: service.api("GET", "status")["LiveJobs"] == 21, "all callers to wait")
        service.api("POST", "sync", sides.contract("one too many"), status=429)
        service.api("POST", "job/w7/cancel")
        assert (answers[7].result().status, answers[7].result().json["Status"]) == (409, "cancelled")
        service.api("POST", "sync", sides.contract("first"), status=409)
        sides.release()
        assert [answer.result().status for answer in answers].count(200) == 19


def test_cancel_and_timeout_end_a_run_and_change_nothing(serve, pair):
    service, sides = serve(), pair(blocked=True)
    sides.start(service, "a")
    service.api("POST", "job/a/cancel")
    service.wait("a", "cancelled")
    assert "timeout of 200ms" in service.api("POST", "sync", sides.contract("a", timeout="200ms"), status=502)["Error"]
    assert not sides.dest.tables()
    service.api("POST", "job/absent/cancel", status=404)


def test_runs_of_the_command_line_are_listed_and_can_be_cancelled(serve, pair, dbsync):
    service, sides = serve(), pair(blocked=True)
    command = dbsync.start("run", dbsync.contract(sides.source, sides.dest, "cli", table="t"))
    assert service.wait("cli", "running")["Trigger"] == "command"
    service.api("POST", "sync", sides.contract("cli"), status=409)
    service.api("POST", "job/cli/cancel")
    command.wait().expect(1)
    assert [run["Status"] for run in service.runs("cli")] == ["cancelled"]


def test_a_killed_run_has_failed_when_the_server_is_back(serve, pair):
    service = serve()
    pair(blocked=True).start(service, "a")
    service.restart()
    assert "died" in service.job("a")["Error"]


@pytest.mark.parametrize("signals, status", [(1, "done"), (2, "cancelled")])
def test_the_first_signal_lets_jobs_finish_and_the_second_cancels_them(serve, pair, signals, status):
    service, sides = serve("--workers", "1"), pair(blocked=True)
    sides.start(service, "running")
    assert service.api("POST", "sync", sides.contract("waiting", **{"async": True}))["Status"] == "queued"
    service.signal(signal.SIGTERM)
    service.wait("waiting", "cancelled")
    service.api("POST", "sync", sides.contract("late"), status=503)
    if signals == 1:
        sides.release()
    else:
        service.signal(signal.SIGINT)
    service.running.wait(10).expect(0)
    service.start()
    assert service.job("running")["Status"] == status


def test_the_jobs_command_lists_and_follows(serve, pair, dbsync):
    service, sides = serve(DBSYNC_TOKEN="sesame"), pair(blocked=True)
    jobs = ("jobs", "--server", service.url)
    assert "DBSYNC_TOKEN" in dbsync(*jobs).expect(1).stderr
    sides.start(service, "a b")
    watch = dbsync.start(*jobs, "--watch", "a b", DBSYNC_TOKEN="sesame")
    wait_until(lambda: "running" in watch.stdout.read_text(), "the first listing")
    sides.release()
    assert re.search(r"a b +done .* 100% +10 +10 +0 +0\n$", watch.wait().expect(0).stdout)
    assert json.loads(dbsync(*jobs, "--json", DBSYNC_TOKEN="sesame").stdout) == service.api("GET", "jobs")
    assert "absent" in dbsync(*jobs, "absent", DBSYNC_TOKEN="sesame").expect(1).stderr


def test_the_flags_and_clients_of_viant_dbsync_work(dbsync, pair, openapi):
    folder, sides = dbsync.folder / "cron", pair()
    service = Service(dbsync, "-port", "0", "--statsHistory=2", "-debug", "--allow-path", dbsync.folder)
    service.inspect = openapi.check
    assert folder.is_dir() and "loopback" in service.log()
    contract = {"table": "t", "idColumns": ["id"],
                **{side: {"driverName": "sqlite3", "descriptor": str(database.path)}
                   for side, database in (("source", sides.source), ("dest", sides.dest))}}
    assert service.api("POST", "sync", contract)["Status"] == "error"  # Its tables must exist.
    sides.dest.sql("create table t (id int primary key, v text)")
    assert service.api("POST", "sync", contract | {"async": True})["Status"] == "running"
    service.wait("t", "done")
    service.api("POST", "sync", contract)
    assert [run["Transferred"] for run in service.api("GET", "job/history/t")["Items"]] == [0, 10]

    (folder / "t.json").write_text(json.dumps(contract | {"schedule": {"frequency": {"unit": "hour"}}}))
    (name, schedule), = wait_until(service.schedules, "the file's schedule").items()
    assert name.endswith(":cron:t.json") and schedule["URL"] == str(folder / "t.json")
    service.wait(name, "done")
