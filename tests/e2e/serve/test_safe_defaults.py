"""What callers cannot do, and what they never get to see."""

import contextlib
import http.client
import json
import socket

import pytest

PASSWORD = "correct-horse-9"


@pytest.fixture(scope="module")
def login(servers):
    servers["postgres"].add_user("keyholder", PASSWORD)
    return f"keyholder:{PASSWORD}@"


def guarded_contract(sides, login, **keys):
    sides.release()
    return sides.contract("a", source=sides.source.url().replace("postgres@", login), **keys)


@pytest.mark.parametrize("flags, advice", [
    (("--listen", "0.0.0.0:0"), "DBSYNC_TOKEN"), (("--listen", "localhost"), "HOST:PORT"),
    (("--listen", "127.0.0.1:0", "--allow-path", "absent"), "not a folder")])
def test_an_unsafe_or_wrong_flag_is_refused(dbsync, flags, advice):
    assert advice in dbsync("serve", *flags).expect(2).stderr


def test_a_port_in_use_is_an_error(serve, dbsync):
    assert "--listen" in dbsync("serve", "--listen", f"127.0.0.1:{serve().port}").expect(1).stderr


def test_other_sites_pages_are_refused(serve, pair):
    service, sides = serve(), pair()
    for headers in ({"Host": "other.example"}, {"Origin": "http://other.example"}, {"Sec-Fetch-Site": "cross-site"}):
        assert service.request("POST", "/v1/api/sync", sides.contract("a"), headers).status == 403
    assert not sides.dest.tables()
    assert service.request("POST", "/v1/api/sync", sides.contract("a"), {"Origin": service.url}).status == 200


def test_the_token_guards_all_but_liveness_and_the_page(serve, openapi):
    service = serve(DBSYNC_TOKEN="sesame")
    for (method, path), operation in openapi.operations.items():
        answer = service.request(method, path.replace("{", "").replace("}", ""),
                                 None, {"Authorization": "Bearer sesam"})
        assert answer.status == (200 if operation.get("security") == [] else 401), path


def test_a_request_reaches_no_file_variable_or_store_of_the_server(serve, pair, dbsync, tmp_path_factory):
    service, sides, outside = serve(WHICH="t"), pair(), tmp_path_factory.mktemp("outside")
    for keys in ({"dest": f"sqlite:{outside}/new.db"}, {"source": f"sqlite:{dbsync.store}"},
                 {"dest": f"sqlite:{dbsync.store}-key"}, {"dest": f"odbc:Driver=SQLite3;Database={dbsync.store}"}):
        assert "may not use" in service.api("POST", "sync", sides.contract("a", **keys), status=400)["Error"]
    assert "${WHICH}" in service.api("POST", "sync", sides.contract("a", table="${WHICH}"), status=422)["Error"]
    assert not sides.dest.tables() and not any(outside.iterdir())


def test_a_named_connection_lends_its_login(serve, pair, login, tmp_path):
    sides = pair(blocked=True)
    names = tmp_path / "connections.yaml"
    names.write_text(f"shop: {guarded_contract(sides, 'keyholder:${SECRET}@')['source']}\n")
    service = serve("--connections", names, SECRET=PASSWORD)
    assert service.api("POST", "sync", sides.contract("a", source="shop"))["Transferred"] == 10
    assert "no connection is named" in service.api("POST", "sync", sides.contract("a", source="shob"), 400)["Error"]


def test_a_password_that_was_put_survives_a_restart_and_shows_nowhere(serve, pair, login, dbsync):
    service = serve()
    service.api("PUT", "schedules/a", guarded_contract(pair(blocked=True), login, schedule={"once": "2100-01-01"}))
    service.restart()
    service.api("POST", "schedules/a/run")
    service.wait("a", "done")
    routes = ("/v1/api/jobs", "/v1/api/schedules", "/v1/api/history/a", "/v1/api/status", "/metrics")
    assert PASSWORD not in service.log() + "".join(service.request("GET", route).text for route in routes)
    for path in dbsync.folder.glob("store.db*"):
        assert PASSWORD.encode() not in path.read_bytes() and path.stat().st_mode & 0o077 == 0, path

    (dbsync.folder / "store.db-key").unlink()
    service.restart()
    assert "another key" in service.api("POST", "schedules/a/run", status=400)["Error"]


def test_a_shared_store_takes_a_password_only_with_a_key(serve, pair, login, database):
    store = database("postgres")
    contract = guarded_contract(pair(blocked=True), login, schedule={"once": "2100-01-01"})
    assert "DBSYNC_STORE_KEY" in serve("--store", store.url()).api("PUT", "schedules/a", contract, 400)["Error"]
    first, second = (serve("--store", store.url(), DBSYNC_STORE_KEY="shared by all nodes") for _ in range(2))
    first.api("PUT", "schedules/a", contract)
    assert PASSWORD.encode() not in store.value("select contract from dbsync_schedules")
    second.api("POST", "schedules/a/run")
    first.wait("a", "done")


def test_oversized_and_malformed_requests_get_a_4xx(serve):
    service = serve()
    aliases = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
    for body, status in ((b"x" * (8 << 20), 413), ("[" * 50_000, 400), (aliases, 400), (b"\xff\x00", 400), ("", 400)):
        service.api("POST", "sync", body, status)
    assert service.request("GET", "/v1/api/jobs", None, {"Padding": "x" * 100_000}).status == 431
    for name in ("%00", "%FF", "a%2Fb", "x" * 201):
        service.api("GET", f"job/{name}", status=400)
    with socket.create_connection(("127.0.0.1", service.port)) as raw:
        raw.sendall(b"hello\r\n\r\n")
        assert raw.recv(100).startswith(b"HTTP/1.1 400")


def test_one_connection_carries_head_chunked_and_continued_requests(serve, pair):
    body = json.dumps(pair().contract("a")).encode()
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", serve().port)) as connection:
        for method, path, content, headers in (("HEAD", "/status", None, {}),
                                               ("POST", "/v1/api/sync", iter([body[:9], body[9:]]), {}),
                                               ("POST", "/v1/api/sync", body, {"Expect": "100-continue"})):
            connection.request(method, path, content, headers)
            response = connection.getresponse()
            assert (response.status, bool(response.read()), response.will_close) == (200, method != "HEAD", False)


def test_an_id_stays_text_in_metrics(serve, pair):
    service = serve()
    service.api("POST", "sync", pair().contract('a"} 1 \\'))
    assert r'dbsync_last_run_failed{id="a\"} 1 \\"} 0' in service.request("GET", "/metrics").text
