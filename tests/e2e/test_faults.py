"""Each seed strikes one run with one fault at one moment, and then checks the promises of a run."""

import contextlib
import itertools
import random
import re
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.bank import Bank, transfers
from harness.databases import DIRECTIONS, SQL_ERRORS, Scratch, ServerDatabase
from harness.relay import BULK_LOAD, COMMIT
from harness.servers import Mysql, Postgres
from harness.waiting import wait_until

ODBC_DIRECTIONS = (("odbc-postgres", "mysql"), ("odbc-mysql", "postgres"), ("postgres", "odbc-mysql"),
                   ("mysql", "odbc-postgres"), ("odbc-sqlite", "postgres"), ("postgres", "odbc-sqlite"))
# A phase is known by the side that gets its requests, and by what they say.
PHASES = {
    "plan": ("source", rb"information_schema|pg_attribute"),
    "lock": ("dest", rb"lock"),
    "read": ("source", rb"select.*from\W+(\w+\W+)?(accounts|savings)"),
    "stage": ("dest", BULK_LOAD),
    "apply": ("dest", rb"(update|delete from|insert into) "),
    "commit": ("dest", COMMIT),
    "index": ("dest", rb"create (unique )?index|add (constraint|primary|index|key|unique)"),
    "rename": ("dest", rb"rename "),
    "any of the source's": ("source", rb""),
    "any of the destination's": ("dest", rb""),
}
HOLD_SECONDS = 0.4
CANCEL_SECONDS = 2


class Strike:
    """The faults. Each may hold up the request on `link`, which is None where no server is in the run."""

    def __init__(self, bank, side, rng, pool):
        self.bank, self.side, self.rng, self.pool = bank, side, rng, pool
        self.database, self.relay = getattr(bank, side), bank.relays.get(side)
        self.running, self.link, self.tasks = None, None, []
        self.run_ended = threading.Event()

    def kill(self):
        self.running.process.kill()

    def interrupt(self):
        self.running.process.send_signal(self.rng.choice([signal.SIGINT, signal.SIGTERM]))
        self._meanwhile(lambda: self.running.process.wait(CANCEL_SECONDS))

    def freeze_and_interrupt(self):
        self.relay.stall()
        self.interrupt()

    def cut(self):
        self.rng.choice([self.link, self.relay]).cut()

    def lose_reply(self):
        self.link.cut_at_reply = True

    def freeze(self):
        self.relay.stall()
        time.sleep(HOLD_SECONDS)
        self.relay.resume()

    def delay(self):
        self.relay.slow_to(round_trip=0.02)

    def restart(self):
        self._meanwhile(lambda: self.database.server.restart(crash=self.rng.random() < 0.5))

    def fill_own_disk(self):
        """For the spill files, the store and a SQLite destination."""
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(self.running.process.pid, resource.RLIMIT_FSIZE, (16384, 16384))

    def fill_servers_disk(self):
        server = self.database.server
        for pid in server.pids():
            server.run_tool("sh", "-c", f"prlimit --fsize=0 --core=0 --pid={pid} || [ ! -d /proc/{pid} ]")
        self._meanwhile(lambda: (time.sleep(HOLD_SECONDS), server.restart(crash=True)))

    def hold_lock(self):
        self._session({"postgres": ["begin", "lock table savings"], "mysql": ["begin", "lock tables savings write"],
                       "sqlite": ["select 1", "begin exclusive"]}[self.database.engine])

    def deadlock(self):
        self._session(["begin", "update savings set note = note where id > 1500"], "update accounts set note = note",
                      "update savings set note = note")

    def alter(self):
        self._meanwhile(lambda: self.database.sql("alter table savings add added int"), ignoring=SQL_ERRORS)

    def write(self):
        self.bank.source_moves = True
        self._meanwhile(lambda: transfers(self.bank.source, self.run_ended))

    def second_run(self):
        self._meanwhile(lambda: self.bank.check_outcome(self.bank.run(), rival=True))

    def _session(self, first, *then):
        """Runs statements, pauses, runs more and rolls back. The table may be missing, or the session a victim."""
        def work():
            with contextlib.closing(self.database.connect()) as connection:
                for statement in first:
                    connection.cursor().execute(statement)
                time.sleep(HOLD_SECONDS)
                for statement in then:
                    connection.cursor().execute(statement)

        self._meanwhile(work, ignoring=SQL_ERRORS)

    def _meanwhile(self, work, ignoring=()):
        def guarded():
            with contextlib.suppress(*ignoring):
                work()

        self.tasks.append(self.pool.submit(guarded))
        time.sleep(0.05)


SURVIVABLE = [Strike.cut, Strike.lose_reply, Strike.freeze, Strike.delay, Strike.hold_lock, Strike.deadlock,
              Strike.write]
WITHOUT_SERVER = [Strike.kill, Strike.interrupt, Strike.fill_own_disk, Strike.alter, Strike.second_run,
                  Strike.hold_lock, Strike.write]
FAULTS = list(dict.fromkeys(
    [*WITHOUT_SERVER, *SURVIVABLE, Strike.freeze_and_interrupt, Strike.restart, Strike.fill_servers_disk]))


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("seeds") or 2 * len(FAULTS)))


@pytest.fixture(scope="module")
def servers():
    """These tests restart their servers, so they do not use the shared ones."""
    with Postgres("--deadlock_timeout=100ms") as postgres, Mysql() as mysql:
        yield {"postgres": postgres, "mysql": mysql}


def matches(phase, side, piece):
    return PHASES[phase][0] == side and re.search(PHASES[phase][1], piece, re.IGNORECASE | re.DOTALL)


def rehearse(bank):
    """The seconds that an undisturbed run takes, and how many requests it makes in each phase."""
    requests = []
    for side, relay in bank.relays.items():
        relay.on_request = lambda _, piece, side=side: requests.append((side, piece))
    start = time.monotonic()
    bank.run().expect(0)
    counts = {phase: sum(bool(matches(phase, *request)) for request in requests) for phase in PHASES}
    return time.monotonic() - start, {phase: count for phase, count in counts.items() if count}


def run_and_strike(strike, fault, phase, moment):
    """`moment` counts the phase's requests, or with no phase is in seconds."""
    requests, started, struck = itertools.count(), threading.Event(), []

    def on_request(link, piece):
        if matches(phase, strike.side, piece) and next(requests) == moment:
            started.wait()
            strike.link = link
            struck.append(strike.pool.submit(fault, strike))
            struck[0].exception()

    if phase:
        strike.relay.on_request = on_request
    strike.running = strike.bank.start()
    started.set()
    try:
        if not phase:
            time.sleep(moment)
            struck.append(strike.pool.submit(fault, strike))
        result = strike.running.wait(60)
        assert struck, "the run ended before its fault"
        struck[0].result()
    finally:
        strike.run_ended.set()
        if phase:
            strike.relay.resume()
            strike.relay.slow_to()
    for task in strike.tasks:
        task.result()
    return result


def test_a_run_keeps_its_promises_under_a_fault(seed, servers, dbsync, tmp_path):
    rng, fault = random.Random(seed), FAULTS[seed % len(FAULTS)]
    kinds = rng.choice([kinds for kinds in DIRECTIONS + ODBC_DIRECTIONS
                        if fault in WITHOUT_SERVER or kinds != ("sqlite", "sqlite")])
    is_first_load = fault is not Strike.deadlock and rng.random() < 0.4
    keys = {"chunk": {"size": rng.choice([400, 10**5]), "threads": rng.randint(1, 3)}}
    with Scratch(servers, tmp_path) as database, ThreadPoolExecutor() as pool:
        seconds, phases = rehearse(Bank(dbsync, *map(database, kinds), is_first_load, **keys))
        phase = rng.choice(list(phases)) if phases else None
        # Threads make the number of requests vary, so the last few are left out.
        moment = rng.randrange(max(1, round(0.8 * phases[phase]))) if phase else rng.uniform(0, seconds)
        print(f"{kinds}, first load: {is_first_load}, {keys}: {fault.__name__} in phase {phase} at {moment}")
        bank = Bank(dbsync, *map(database, kinds), is_first_load, **keys)
        dbsync.launcher = ["env", "--ignore-signal=XFSZ"]  # A write past the limit fails, as on a full disk.
        strike = Strike(bank, PHASES[phase][0] if phase else "dest", rng, pool)
        result = run_and_strike(strike, fault, phase, moment)
        if fault in SURVIVABLE:
            result.expect(0)
        if fault in (Strike.cut, Strike.lose_reply):
            assert result.writes == bank.writes, "the job does not count what was written"
        assert result.status >= 0 or fault is Strike.kill or not phase, f"it died of signal {-result.status}"
        bank.check_outcome(result, rival=fault is Strike.second_run)
        bank.settle()
        for side in (bank.source, bank.dest):
            if isinstance(side, ServerDatabase):
                wait_until(lambda: side.sessions() == 0, "dbsync's sessions to end", seconds=5)
