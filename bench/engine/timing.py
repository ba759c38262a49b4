"""Runs commands and measures what they cost."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bench.engine.stage import Stage

LONGEST_SECONDS = 120.0


class Failure(Exception):
    """A run that failed, or left wrong rows, has no time."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int = 0
    cpu_seconds: float = 0
    server_cpu_seconds: float = 0
    wire_bytes: int = 0
    store_bytes: int = 0
    table_bytes: int = 0
    is_stopped: bool = False  # It would have taken longer.


def loopback_bytes() -> int:
    (line,) = (line for line in Path("/proc/net/dev").read_text().splitlines() if line.strip().startswith("lo:"))
    return int(line.partition(":")[2].split()[0])


@dataclass(frozen=True)
class Shell:
    folder: Path
    environment: Mapping[str, str] | None = None

    @contextlib.contextmanager
    def start(self, script: str) -> Iterator["subprocess.Popen[str]"]:
        """The end of the block kills all that the script still runs."""
        (self.folder / "script").write_text(script)
        command = ["/usr/bin/time", "--format=%M %U %S", "--output=usage", "bash", "-eo", "pipefail", "script"]
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace",
                              start_new_session=True) as process:
            try:
                yield process
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, script: str, patience: float = LONGEST_SECONDS) -> Cost:
        with self.start(script) as process:
            start = time.perf_counter()
            try:
                output, errors = process.communicate(timeout=patience)
            except subprocess.TimeoutExpired:
                return Cost(patience, is_stopped=True)
            seconds = time.perf_counter() - start
        if process.returncode != 0:
            raise Failure(f"exit status {process.returncode}: {(errors or output)[-600:].strip()}")
        kilobytes, user, system = map(float, (self.folder / "usage").read_text().split())
        return Cost(seconds, int(kilobytes * 1024), user + system)


def measure(stage: Stage, remote: bool, work: Callable[[], Cost]) -> Cost:
    """Adds the servers' side to the cost of `work`. Without the relays, the kernel counts the bytes."""
    def counters() -> tuple[float, int]:
        traffic = sum(relay.traffic for relay in stage.relays) if remote else loopback_bytes()
        return sum(server.cpu_seconds() for server in stage.servers), traffic

    for server in stage.servers:
        if server.engine == "postgres":
            server.sql("checkpoint")
    os.sync()
    with stage.slow_links():
        cpu_before, traffic_before = counters()
        cost = work()
    time.sleep(0.03)  # PostgreSQL's time is counted once its backends have ended.
    cpu_after, traffic_after = counters()
    return replace(cost, server_cpu_seconds=cpu_after - cpu_before, wire_bytes=traffic_after - traffic_before)
