"""A `dbsync serve` process on loopback, and a client for it."""

import contextlib
import http.client
import json
import re
import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harness.program import Dbsync, Running
from harness.waiting import wait_until

Json = dict[str, Any]
Body = Json | str | bytes | None


@dataclass(frozen=True)
class Answer:
    status: int
    content_type: str
    text: str

    @property
    def json(self) -> Json:
        return dict(json.loads(self.text))


class Service:
    """It starts at once, on a port that the system picks, and ends with the `with` block of `dbsync`."""

    def __init__(self, dbsync: Dbsync, *arguments: str | Path, **environment: str) -> None:
        self._start = lambda: dbsync.start(*arguments, **environment)
        self.headers = {"Authorization": f"Bearer {token}"} if (token := environment.get("DBSYNC_TOKEN")) else {}
        self.inspect: Callable[[str, str, Answer], None] | None = None  # Sees each method, path and answer.
        self.start()

    @classmethod
    def serve(cls, dbsync: Dbsync, *flags: str | Path, **environment: str) -> "Service":
        """`dbsync serve`, allowed to use the SQLite files in the folder of `dbsync`."""
        return cls(dbsync, "serve", "--listen", "127.0.0.1:0", "--allow-path", dbsync.folder, *flags, **environment)

    def start(self) -> None:
        self.running: Running = self._start()
        self.port = int(wait_until(self._announcement, "serve to start")[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def restart(self) -> None:
        """After SIGKILL."""
        self.running.kill()
        self.start()

    def signal(self, number: signal.Signals) -> None:
        self.running.process.send_signal(number)

    def log(self) -> str:
        return self.running.stderr.read_text(errors="replace")

    def request(self, method: str, path: str, body: Body = None, headers: Mapping[str, str] | None = None) -> Answer:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body,
                               {**self.headers, **(headers or {})})
            response = connection.getresponse()
            answer = Answer(response.status, response.headers.get_content_type(), response.read().decode())
        if self.inspect:
            self.inspect(method, path, answer)
        return answer

    def api(self, method: str, route: str, body: Body = None, status: int = 200) -> Json:
        """`route` follows /v1/api/, and the answer must have `status`."""
        answer = self.request(method, f"/v1/api/{route}", body)
        assert answer.status == status, f"{method} {route} gave {answer.status}: {answer.text[:500]}"
        return answer.json

    def job(self, name: str) -> Json:
        """Empty for an id that has not run."""
        answer = self.request("GET", f"/v1/api/job/{quote(name)}")
        return {} if answer.status == 404 else dict(answer.json["Jobs"][0])

    def wait(self, name: str, status: str) -> Json:
        def probe() -> Json | None:
            return job if (job := self.job(name)).get("Status") == status else None
        return wait_until(probe, f"{name} to be {status}")

    def runs(self, name: str, status: str | None = None) -> list[Json]:
        """The history, newest first."""
        answer = self.request("GET", f"/v1/api/history/{quote(name)}?items=false")
        return [run for run in answer.json.get("Items", []) if status in (None, run["Status"])]

    def schedules(self) -> dict[str, Json]:
        return {schedule["ID"]: schedule for schedule in self.api("GET", "schedules")["Items"]}

    def _announcement(self) -> re.Match[str] | None:
        assert self.running.process.poll() is None, f"serve ended: {self.log()[-2000:]}"
        return re.search(r"serving at http://\S+:(\d+)\n", self.log())
