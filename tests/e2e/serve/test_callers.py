"""Who may change the server, what it logs of them, and that callers who stall harm nobody else."""

import contextlib
import json
import os
import pwd
import resource
import socket
import subprocess

import pytest

from harness.service import Service
from harness.waiting import wait_until

NEVER = {"once": "2100-01-01"}


def call(service, host, user, method, route, *flags):
    """The status that curl gets, when run by `user`."""
    command = ["curl", "-sgo", "/dev/null", "-w", "%{http_code}", "--noproxy", "*", "-X", method, *flags,
               f"http://{host}:{service.port}/v1/api/{route}"]
    return int(subprocess.run(command, user=user, capture_output=True, cwd="/").stdout)


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can call as another user")
@pytest.mark.parametrize("host", ["127.0.0.1"] + (["[::1]"] if has_ipv6() else []))
def test_without_a_token_another_user_may_only_look(dbsync, pair, host):
    service, sides = Service(dbsync, "serve", "--listen", f"{host}:0", "--allow-path", dbsync.folder), pair()
    body = ("--data-binary", json.dumps(sides.contract("a", schedule=NEVER)))
    assert call(service, host, "root", "PUT", "schedules/a", *body) == 200
    for method, route in (("POST", "sync"), ("PUT", "schedules/a"), ("DELETE", "schedules/a"), ("POST", "job/a/cancel"),
                          ("POST", "schedules/a/pause"), ("POST", "schedules/a/resume"), ("POST", "schedules/a/run")):
        assert call(service, host, "nobody", method, route, *body) == 403
    assert call(service, host, "nobody", "GET", "schedules/a") == 200 and not sides.dest.tables()
    assert f"uid {pwd.getpwnam('nobody').pw_uid} at {host}" in service.log()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can call as another user")
def test_with_the_token_any_user_may_change_things(serve, pair):
    service, body = serve(DBSYNC_TOKEN="sesame"), json.dumps(pair().contract("a"))
    assert call(service, "127.0.0.1", "nobody", "POST", "sync", "-H", "Authorization: Bearer sesame", "-d", body) == 200
    assert "nobody" in service.log() and "sesame" not in service.log()


def test_the_log_tells_who_did_what_and_takes_no_line_from_a_caller(serve, pair):
    service = serve()
    service.api("PUT", "schedules/a", pair().contract("a", schedule=NEVER))
    service.api("POST", "schedules/a/pause?password=secret")
    service.api("POST", "schedules/a%0Aforged/pause", status=400)
    service.api("POST", "sync", pair().contract("b"))
    lines = [line for line in service.log().splitlines() if f"uid {os.geteuid()} at 127.0.0.1:" in line]
    assert "POST /v1/api/schedules/a/pause: 200" in lines[1] and 'asks to run "b"' in lines[3]
    assert "secret" not in service.log() and "\nforged" not in service.log()


def test_stalled_uploads_stop_neither_answers_nor_runs(dbsync, serve, pair):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    dbsync.launcher = ["prlimit", "--nofile=1024:1024"]
    service, sides = serve(), pair()
    with contextlib.ExitStack() as stack:
        for number in range(1500):
            upload = stack.enter_context(socket.create_connection(("127.0.0.1", service.port), timeout=10))
            # Some stall in the head, some in a small body and some in a large one.
            head = f"POST /v1/api/sync HTTP/1.1\r\nHost: localhost\r\nContent-Length: {number % 2 * 1000000 + 9}\r\n"
            upload.sendall((head + "\r\nid:" * (number % 3 > 0)).encode())
        probe = stack.enter_context(socket.create_connection(("127.0.0.1", service.port), timeout=10))
        probe.sendall(b"GET /status HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert probe.recv(100).startswith(b"HTTP/1.1 200")
        service.api("PUT", "schedules/a", sides.contract("a", schedule={"once": "2000-01-01"}))
        service.wait("a", "done")


def test_bodies_that_never_end_take_bounded_memory(serve):
    service, head = serve(), b"POST /v1/api/sync HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1048576\r\n\r\n"
    with contextlib.ExitStack() as stack:
        uploads = [stack.enter_context(socket.create_connection(("127.0.0.1", service.port))) for _ in range(100)]
        for upload in uploads:
            upload.sendall(head)
            upload.setblocking(False)

        def is_closed(upload):
            with contextlib.suppress(BlockingIOError):
                return upload.recv(1) == b""
        wait_until(lambda: len(list(filter(is_closed, uploads))) == 100 - 64, "the oldest to be closed", seconds=20)
