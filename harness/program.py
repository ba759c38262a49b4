"""Runs the dbsync program: build/dbsync, or the file that DBSYNC_TEST_BINARY names."""

import contextlib
import itertools
import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.databases import Database

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("DBSYNC_TEST_BINARY", ROOT / "build" / "dbsync")).resolve()


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def job(self) -> dict[str, Any]:
        """The one Job that --json printed."""
        assert self.stdout, f"exit status {self.status} and no output: {self.stderr}"
        (job,) = json.loads(self.stdout)["Jobs"]
        return dict(job)

    @property
    def writes(self) -> tuple[int, int, int]:
        """The rows inserted, updated and deleted."""
        progress = self.job["Progress"]
        return progress["Inserted"], progress["Updated"], progress["Deleted"]

    def expect(self, status: int) -> "Result":
        assert self.status == status, f"exit status {self.status}, not {status}: {self.stderr[-2000:]}"
        return self


class Running:
    """A dbsync process. Its output goes to files, so it never waits for a reader."""

    def __init__(self, command: list[str], environment: Mapping[str, str], stem: Path) -> None:
        self.stdout, self.stderr = stem.with_suffix(".out"), stem.with_suffix(".err")
        with self.stdout.open("wb") as stdout, self.stderr.open("wb") as stderr:
            self.process = subprocess.Popen(command, env=environment, cwd=stem.parent, stdin=subprocess.DEVNULL,
                                            stdout=stdout, stderr=stderr)

    def wait(self, seconds: float = 120) -> Result:
        """Raises subprocess.TimeoutExpired if it has not ended by then."""
        status = self.process.wait(seconds)
        return Result(status, *(path.read_bytes().decode(errors="replace") for path in (self.stdout, self.stderr)))

    def has_open(self, path: Path) -> bool:
        with contextlib.suppress(FileNotFoundError):  # Files close while they are listed.
            return any(file.samefile(path) for file in Path(f"/proc/{self.process.pid}/fd").iterdir())
        return False

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Dbsync(contextlib.ExitStack):
    """Runs dbsync in `folder`, with its own store and spill folder. Its `with` block kills what still runs."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.store, self.spill = folder, folder / "store.db", folder / "spill"
        self.spill.mkdir(exist_ok=True)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(("DBSYNC", "PG"))}
        self.environment.update(DBSYNC_STORE=f"sqlite:{self.store}", TMPDIR=str(self.spill),
                                XDG_STATE_HOME=str(folder / "state"))
        self.launcher: list[str] = []  # A command that replaces itself with dbsync.
        self._numbers = itertools.count(1)

    def start(self, *arguments: str | Path, **environment: str) -> Running:
        running = Running([*self.launcher, str(BINARY), *map(str, arguments)], {**self.environment, **environment},
                          self.folder / f"process_{next(self._numbers)}")
        self.callback(running.kill)
        return running

    def __call__(self, *arguments: str | Path, **environment: str) -> Result:
        return self.start(*arguments, **environment).wait()

    def contract(self, source: Database | Any, dest: Database | Any, name: str = "contract", **keys: Any) -> Path:
        """Writes a contract file. A side is a Database, or else what the contract should say."""
        sides = {"source": source.url(read_only=True) if isinstance(source, Database) else source,
                 "dest": dest.url() if isinstance(dest, Database) else dest}
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps({**sides, **keys}, ensure_ascii=False, indent=2), encoding="utf-8")
        return path

    def sync(self, contract: Path, *flags: str) -> Result:
        """A run that must succeed."""
        return self("run", "--json", *flags, contract).expect(0)
