"""Runs a command and measures what it cost."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.engine.stage import Stage

_LONGEST_SECONDS = 900


class Failure(Exception):
    """A run that failed, or left wrong rows, has no time."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    server_cpu_seconds: float
    peak_bytes: int
    wire_bytes: int
    store_bytes: int = 0


def _loopback_bytes() -> int:
    (line,) = (line for line in Path("/proc/net/dev").read_text().splitlines() if line.strip().startswith("lo:"))
    return int(line.partition(":")[2].split()[0])


def run(command: list[str], folder: Path, environment: Mapping[str, str] | None = None) -> str:
    """Returns its standard output."""
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, errors="replace", start_new_session=True) as process:
        try:
            output, errors = process.communicate(timeout=_LONGEST_SECONDS)
        except subprocess.TimeoutExpired:
            raise Failure(f"no end after {_LONGEST_SECONDS} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0:
        raise Failure(f"exit status {process.returncode}: {(errors or output)[-600:].strip()}")
    return output


def measure(stage: Stage, command: list[str], folder: Path, remote: bool,
            environment: Mapping[str, str] | None = None) -> tuple[Cost, str]:
    """The cost and the standard output. Without the relays, the kernel counts the bytes, headers included."""
    def counters() -> tuple[float, int]:
        traffic = sum(relay.traffic for relay in stage.relays) if remote else _loopback_bytes()
        return sum(server.cpu_seconds() for server in stage.servers), traffic

    for server in stage.servers:
        if server.engine == "postgres":
            server.sql("checkpoint")
    os.sync()
    usage = folder / "usage"
    with stage.slow_links():
        cpu_before, traffic_before = counters()
        start = time.perf_counter()
        output = run(["/usr/bin/time", "--format=%U %S %M", f"--output={usage}", *command], folder, environment)
        seconds = time.perf_counter() - start
    time.sleep(0.1)  # PostgreSQL's time is counted once its backends have ended.
    cpu_after, traffic_after = counters()
    user, system, kilobytes = map(float, usage.read_text().split())
    return Cost(seconds, user + system, cpu_after - cpu_before, int(kilobytes * 1024),
                traffic_after - traffic_before), output
