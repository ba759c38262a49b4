"""What following a job costs, and how well its Pct tells the time."""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from bench.engine.shapes import FEW_CHANGED, MANY_CHANGED, MIXED
from bench.service.pollers import poll
from bench.service.stage import Figure, Stage, percentile
from harness.program import Dbsync
from harness.service import Json, Service
from harness.waiting import wait_until

_JOB = "/v1/api/job/big"


def _run_polled(service: Service, contract: Json, clients: int, path: str = _JOB) -> tuple[Json, list[float]]:
    """The job at its end, and the pollers' latencies. One more caller waits on POST meanwhile."""
    with ThreadPoolExecutor(1) as caller:
        answer = caller.submit(service.request, "POST", "/v1/api/sync", contract)
        wait_until(lambda: service.request("GET", _JOB).status == 200, "the job")
        latencies = poll(service.port, path, clients, answer.done) if clients else []
    assert answer.result().status == 200, answer.result().text
    return answer.result().json, latencies


def pollers(stage: Stage, dbsync: Dbsync) -> Iterator[Figure]:
    """/status is a constant, so its figure is what the busy cores alone cost."""
    service = Service.serve(dbsync)
    many_items = {"chunk": {"size": stage.rows // 10_000}}
    cases: list[tuple[int, Json, str]] = [(100, {}, _JOB), (100, many_items, f"{_JOB}?items=false"),
                                          (5, many_items, _JOB), (100, {}, "/status")]
    for clients, keys, path in cases:
        runs = [_run_polled(service, stage.first_load() | keys, clients, path) for _ in range(4)]
        latencies = [latency for _, of_run in runs for latency in of_run]
        name = f"{clients} pollers of `{path}`, {len(runs[0][0]['Items']):,} Items"
        yield Figure(f"{name}: p99 of {len(latencies):,} (median {percentile(latencies, 0.5):.1f} ms)",
                     percentile(latencies, 0.99), " ms", under=10)


def overhead(stage: Stage, dbsync: Dbsync) -> Iterator[Figure]:
    service, pairs = Service.serve(dbsync), 8
    times: dict[int, list[float]] = {0: [], 1: []}
    for clients in [0, 1, 1, 0] * (pairs // 2):
        times[clients].append(_run_polled(service, stage.first_load(), clients)[0]["TimeTakenInMs"])
    alone, polled = statistics.median(times[0]), statistics.median(times[1])
    yield Figure(f"A first load with one poller against none, medians of {pairs}", 100 * (polled / alone - 1), "%", 2)
    yield Figure("Standard deviation of the loads with none", 100 * statistics.stdev(times[0]) / alone, "%")


def _largest_gap(service: Service, contract: Json) -> tuple[float, int]:
    """Of Pct over the share of the run's time that had passed, and that time in milliseconds."""
    service.api("POST", "sync", contract | {"async": True})
    samples = []
    while not (job := service.api("GET", "job/big?items=false")["Jobs"][0])["EndTime"]:
        samples.append((time.time(), job["Progress"]["Pct"]))
        time.sleep(0.01)
    assert job["Status"] == "done", job["Error"]
    start, end = (datetime.fromisoformat(job[key]).timestamp() for key in ("StartTime", "EndTime"))
    gaps = (pct - 100 * (moment - start) / (end - start) for moment, pct in samples if start <= moment <= end)
    return max(gaps, key=abs), job["TimeTakenInMs"]


def pct(stage: Stage, dbsync: Dbsync) -> Iterator[Figure]:
    service, contract = Service.serve(dbsync), stage.first_load()
    for number, change in enumerate((None, FEW_CHANGED, MANY_CHANGED)):
        if change:
            stage.sides[0].sql(MIXED.edit("postgres", stage.rows, change, number))
        gap, milliseconds = _largest_gap(service, contract)
        name = f"re-sync, {change.name}" if change else "first load"
        side = "ahead of" if gap > 0 else "behind"
        yield Figure(f"`Pct` {side} the share of time, at worst: {name} ({milliseconds} ms)", abs(gap), " points", 15)
