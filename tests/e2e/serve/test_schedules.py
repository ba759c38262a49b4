"""Schedules from PUT and from files, on the real clock. The unit tests have those that need another clock."""

import json
import time

from harness.waiting import wait_until

NOW = {"once": "2000-01-01"}
NEVER = {"once": "2100-01-01"}


def put(service, contract, status=200):
    return service.api("PUT", f"schedules/{contract['id']}", contract, status)


def wait_for_status(service, name, status):
    wait_until(lambda: service.schedules()[name]["Status"] == status, f"{name} to be {status}")


def test_repeats_and_pauses_survive_a_kill_and_a_second_put(serve, pair):
    service, contract = serve(), pair().contract("a", schedule={"every": "1s", "repeats": 2})
    put(service, contract)
    service.wait("a", "done")
    service.api("POST", "schedules/a/pause")
    service.restart()
    assert put(service, contract)["Active"] is False
    service.api("POST", "schedules/a/resume")
    wait_for_status(service, "a", "finished")
    assert len(service.runs("a", "done")) == 2 and list(service.schedules()) == ["a"]
    service.api("DELETE", "schedules/a")
    service.api("DELETE", "schedules/a", status=404)


def test_a_bad_put_leaves_the_schedule_as_it_was(serve, pair):
    service, sides = serve(), pair()
    before = put(service, sides.contract("a", schedule=NEVER))
    for wrong, word in (({"schedule": {"cron": "0 25 * * *"}}, "hour"), ({}, "no schedule"),
                        ({"schedule": NEVER, "id": "b"}, "the path says")):
        assert word in service.api("PUT", "schedules/a", sides.contract("a", **wrong), status=400)["Error"]
    assert service.schedules() == {"a": before}


def test_a_time_due_is_run_again_if_its_server_is_killed(serve, pair):
    service, sides = serve(), pair(blocked=True)
    put(service, sides.contract("a", schedule=NOW))
    service.wait("a", "running")
    service.restart()
    sides.release()
    service.wait("a", "done")
    assert [(run["Status"], run["DueTime"][:4]) for run in service.runs("a")] == [("done", "2000"), ("error", "2000")]


def test_waiting_schedules_are_late_and_run_by_priority(serve, pair):
    service, holder, sides = serve("--workers", "1"), pair(blocked=True), pair()
    put(service, holder.contract("holder", schedule=NOW, sla="1s"))
    service.wait("holder", "running")
    for priority in (7, 1, 4):
        put(service, sides.contract(f"p{priority}", schedule=NOW | {"priority": priority}))
    service.api("POST", "sync", sides.contract("p5", **{"async": True}))

    summary, metrics = service.api("GET", "status"), service.request("GET", "/metrics").text
    assert (summary["Late"], summary["Stuck"]) == (["p1", "p4", "p7"], ["holder"])
    assert 'dbsync_schedule_stuck{id="holder"} 1' in metrics and 'late_seconds{id="p1"} 0\n' not in metrics
    holder.release()
    service.wait("p7", "done")
    assert [job["ID"] for job in service.api("GET", "jobs")["Jobs"]] == ["p7", "p5", "p4", "p1", "holder"]


def test_failing_schedules_leave_workers_for_the_others(serve, pair):
    service, down = serve("--workers", "2"), pair(blocked=True)
    for name in ("x", "y"):
        service.api("POST", "sync", down.contract(name, timeout="50ms"), status=502)
        put(service, down.contract(name, schedule=NOW))
    put(service, pair().contract("healthy", schedule=NOW | {"priority": 9}))
    service.wait("healthy", "done")
    assert [service.schedules()[name]["Status"] for name in ("x", "y")] == ["running", "late"]


def test_files_are_followed_and_a_broken_one_keeps_its_last_good_version(serve, pair, tmp_path):
    folder, sides = tmp_path / "contracts", pair()
    service = serve("--contracts", folder, WHICH="t")
    (folder / "deep").mkdir()
    path, contract = folder / "deep/a.yaml", sides.contract("a", table="${WHICH}", schedule=NOW)
    path.write_text(json.dumps(contract))
    service.wait("a", "done")
    put(service, sides.contract("a", schedule=NOW), status=409)

    path.write_text("source: [")
    assert "a.yaml:" in wait_until(lambda: service.schedules()["a"]["Error"], "the report")
    sides.source.sql("delete from t where id = 1")
    service.api("POST", "schedules/a/run")
    assert service.wait("a", "done")["Deleted"] == 1

    service.restart()
    assert list(service.api("GET", "status")["BrokenFiles"]) == [str(path)] and "a" in service.schedules()
    path.write_text(json.dumps(contract))
    (folder / "twin.json").write_text(json.dumps(contract))
    wait_until(lambda: list(service.api("GET", "status")["BrokenFiles"]) == [str(folder / "twin.json")], "the clash")
    path.unlink()
    wait_until(lambda: service.schedules()["a"]["URL"].endswith("twin.json"), "the twin to take over")
    assert len(service.runs("a")) == 2, "the same times ran again"
    (folder / "twin.json").unlink()
    wait_until(lambda: not service.schedules(), "the schedule to go")


def test_hooks_get_the_job_and_never_hold_a_worker(serve, pair, receiver):
    service, sides = serve("--workers", "1"), pair()
    receiver.gate.clear()
    done = service.api("POST", "sync", sides.contract("a", hooks=receiver.hooks, sla="1h"))
    put(service, sides.contract("b", table="absent", hooks=receiver.hooks, schedule=NOW))
    assert receiver.wait("onSuccess") == done
    assert receiver.wait("onFailure") == service.job("b")
    assert len(receiver.calls) == 2 and service.api("GET", "status")["PendingHooks"] == 2


def test_a_hook_is_retried_across_a_restart_and_its_url_stays_secret(serve, pair, receiver, dbsync):
    service = serve()
    receiver.status = 500
    done = service.api("POST", "sync", pair().contract("a", hooks=receiver.hooks))
    wait_until(lambda: "tried again" in service.log(), "the first attempt")
    time.sleep(0.2)  # Its next attempt is stored just after that line.
    kept = service.log().encode() + b"".join(path.read_bytes() for path in dbsync.folder.glob("store.db*"))
    assert b"hook-secret" not in kept
    service.restart()
    receiver.status = 204
    assert receiver.wait("onSuccess") == done


def test_on_failure_is_called_for_a_run_whose_server_was_killed(serve, pair, receiver):
    service = serve()
    pair(blocked=True).start(service, "a", hooks=receiver.hooks)
    service.restart()
    assert "died" in receiver.wait("onFailure")["Error"]


def test_on_sla_is_called_for_slow_runs_and_for_those_that_never_started(serve, pair, receiver, openapi):
    service, quick = serve("--workers", "1"), pair()
    keys = {"sla": "1s", "hooks": {"onSla": receiver.hooks["onSla"]}}
    put(service, quick.contract("in_time", **keys, schedule={"every": "1h"}))
    service.wait("in_time", "done")
    pair(blocked=True).start(service, "slow", **keys)
    put(service, quick.contract("starved", **keys, schedule={"every": "1h"}))
    wait_until(lambda: any(job["ID"] == "starved" for job in receiver.jobs("onSla")) and receiver.calls[1:], "both")
    assert {job["ID"]: job["Status"] for job in receiver.jobs("onSla")} == {"slow": "running", "starved": "queued"}
    for job in receiver.jobs("onSla"):
        openapi.validate(job, {"$ref": "#/components/schemas/Job"})


def test_the_command_line_calls_hooks_but_diff_does_not(dbsync, pair, receiver):
    sides = pair()
    contract = dbsync.contract(sides.source, sides.dest, table="t", hooks=receiver.hooks)
    dbsync("diff", contract).expect(1)
    job = dbsync.sync(contract).job
    assert len(receiver.calls) == 1 and receiver.wait("onSuccess")["RunID"] == job["RunID"]
