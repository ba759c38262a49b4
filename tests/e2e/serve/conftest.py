"""Fixtures for `dbsync serve`. Every answer that a test gets is checked against docs/openapi.yaml."""

import contextlib
import http.server
import json
import re
import threading

import jsonschema
import pytest
import yaml

from harness.program import ROOT
from harness.service import Service
from harness.waiting import wait_until


class OpenApi:
    def __init__(self):
        self.document = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())
        self.resolver = jsonschema.RefResolver.from_schema(self.document)
        self.operations = {(method.upper(), path): operation for path, methods in self.document["paths"].items()
                           for method, operation in methods.items()}

    def check(self, method, path, answer):
        found = [operation for (verb, template), operation in self.operations.items()
                 if verb == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path.partition("?")[0])]
        assert found or answer.status >= 400, f"{method} {path} is not documented"
        responses = found[0]["responses"] if found else {"default": {"$ref": "#/components/responses/Error"}}
        response = responses.get(str(answer.status), responses["default"])
        if "$ref" in response:
            response = self.resolver.resolve_from_url(response["$ref"])
        self.validate(answer.json if answer.content_type == "application/json" else answer.text,
                      response["content"][answer.content_type]["schema"])

    def validate(self, value, schema):
        jsonschema.Draft202012Validator({**schema, "components": self.document["components"]}).validate(value)


@pytest.fixture(scope="session")
def openapi():
    return OpenApi()


@pytest.fixture
def serve(dbsync, openapi):
    """`serve(*flags, **environment)` starts a server."""
    def start(*flags, **environment):
        service = Service.serve(dbsync, *flags, **environment)
        service.inspect = openapi.check
        return service
    return start


class Pair:
    """A source with ten rows in `t`, and an empty SQLite destination."""

    def __init__(self, source, dest):
        self.source, self.dest = source, dest
        self.holder = None
        source.sql("create table t (id int primary key, v text); insert into t select i, 'v' || i from $series(10)")

    def contract(self, name, **keys):
        return {"id": name, "source": self.source.url(read_only=True), "dest": self.dest.url(), "table": "t", **keys}

    def block(self):
        """Makes runs wait for the source, which must be PostgreSQL, until `release`."""
        self.holder = self.source.connect()
        self.holder.cursor().execute("begin; lock table t")

    def release(self):
        if self.holder:
            self.holder.close()

    def start(self, service, name, **keys):
        """Returns once a run of the blocked pair is under way."""
        service.api("POST", "sync", self.contract(name, **{"async": True}, **keys))
        return service.wait(name, "running")


@pytest.fixture
def pair(database):
    """`pair()` is quick, and `pair(blocked=True)` makes its runs wait."""
    with contextlib.ExitStack() as stack:
        def make(blocked=False):
            made = Pair(database("postgres" if blocked else "sqlite"), database("sqlite"))
            stack.callback(made.release)
            if blocked:
                made.block()
            return made
        yield make


class Receiver(http.server.ThreadingHTTPServer):
    """Takes the calls of hooks, and answers them with `status` once `gate` is open."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            job, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.status
            self.server.calls.append((self.path, status, job))
            self.server.gate.wait()
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.calls, self.status, self.gate = [], 204, threading.Event()
        self.gate.set()
        self.hooks = {event: f"http://127.0.0.1:{self.server_port}/{event}?key=hook-secret"
                      for event in ("onSuccess", "onFailure", "onSla")}

    def jobs(self, event, status=204):
        return [job for path, answered, job in self.calls if path.startswith(f"/{event}") and answered == status]

    def wait(self, event, status=204):
        return wait_until(lambda: self.jobs(event, status), event)[0]


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.gate.set()
        server.shutdown()
