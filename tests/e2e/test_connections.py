"""TLS, sockets, IPv6, passwords, and servers whose settings are not the usual ones."""

import shutil
import subprocess
from urllib.parse import quote

import pytest

from harness.databases import ServerDatabase
from harness.pair import Pair
from harness.relay import Relay
from harness.servers import Mysql, Postgres

TABLE = "create table confidential (id int primary key); insert into confidential values (1)"
PASSWORDS = ["p@ss:w/o?r#d&=+", "it's \"100%41\" \\ ${HOME};{}", "pässwört🦀"]
each_server = pytest.mark.parametrize("engine", ["postgres", "mysql"])


@pytest.fixture
def pair(engine, database, dbsync):
    pair = Pair(dbsync, database(engine), database(engine), table="confidential")
    pair.source.sql(TABLE)
    return pair


def make_certificate(folder, name, *options):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", f"/CN={name}",
                    "-keyout", f"{name}.key", "-out", f"{name}.crt", *options], cwd=folder, check=True,
                   capture_output=True)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    make_certificate(folder, "authority")
    make_certificate(folder, "stranger")
    make_certificate(folder, "server", "-CA", "authority.crt", "-CAkey", "authority.key",
                     "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    return folder


@pytest.fixture(scope="module", params=["postgres", "mysql"])
def secure(request, certificates):
    """A database on a server whose certificate is for 127.0.0.1."""
    if request.param == "postgres":
        server = Postgres("--ssl=on", "--ssl_cert_file=../server.crt", "--ssl_key_file=../server.key")
    else:
        server = Mysql("--ssl-cert=../server.crt", "--ssl-key=../server.key")
    for name in ("server.crt", "server.key"):
        server.own(shutil.copy(certificates / name, server.folder))
    with server:
        database = ServerDatabase(server)
        database.sql(TABLE)
        yield database


TLS_OPTIONS = {
    "postgres": {"any": "sslmode=require", "authority": "sslmode=verify-ca&sslrootcert={}",
                 "name": "sslmode=verify-full&sslrootcert={}"},
    "mysql": {"any": "ssl-mode=required", "authority": "ssl-mode=verify_ca&ssl-ca={}",
              "name": "ssl-mode=verify_identity&ssl-ca={}"},
}


@pytest.mark.parametrize("check, trusted, host, is_accepted", [
    ("any", "", "127.0.0.2", True),
    ("authority", "authority", "127.0.0.1", True),
    ("authority", "stranger", "127.0.0.1", False),
    ("name", "authority", "127.0.0.1", True),
    ("name", "stranger", "127.0.0.1", False),
    ("name", "authority", "127.0.0.2", False),
])
def test_tls_checks_the_certificate(check, trusted, host, is_accepted, secure, certificates, database, dbsync):
    pair, sent = Pair(dbsync, secure, database("sqlite")), []
    with Relay(secure.server.port, host) as relay:
        relay.on_request = lambda _, piece: sent.append(piece)
        options = TLS_OPTIONS[secure.engine][check].format(certificates / f"{trusted}.crt")
        pair.source_url = f"{secure.engine}://reader@{host}:{relay.port}/{secure.name}?{options}"
        if is_accepted:
            pair.sync()
        else:
            pair.fails("source", "certificate")
    assert sent and not any(b"confidential" in piece or b"reader" in piece for piece in sent)


@each_server
def test_required_tls_does_not_fall_back_to_plain_text(engine, pair):
    pair.source_url += "?" + TLS_OPTIONS[engine]["any"]
    pair.fails("source")


@each_server
def test_a_unix_socket_works(engine, pair):
    server = pair.source.server
    where = f"host={server.folder}&port={server.port}" if engine == "postgres" else f"socket={server.folder}/socket"
    pair.source_url = f"{engine}://reader@/{pair.source.name}?{where}"
    pair.dest_url = f"{engine}://{server.admin}@/{pair.dest.name}?{where}"
    assert pair.sync().writes == (1, 0, 0)


@each_server
def test_an_ipv6_address_works(engine, pair):
    with Relay(pair.source.server.port, "::1") as relay:
        pair.source_url = f"{engine}://reader@[::1]:{relay.port}/{pair.source.name}"
        assert pair.sync().writes == (1, 0, 0)


@each_server
@pytest.mark.parametrize("number, password", enumerate(PASSWORDS))
def test_any_password_works_and_is_never_shown(engine, number, password, pair, dbsync):
    server, user = pair.dest.server, f"odd@user {number}"
    server.add_user(user, password)
    for attempt, status in ((password + "wrong", 1), (password, 0)):
        pair.dest_url = f"{engine}://{quote(user)}:{quote(attempt, safe='')}@127.0.0.1:{server.port}/{pair.dest.name}"
        result = pair.run().expect(status)
        stored = b"".join(file.read_bytes() for file in dbsync.folder.glob("store.db*")).decode(errors="replace")
        for spelling in (password, quote(password, safe="")):
            assert spelling not in result.stdout + result.stderr + stored
    pair.assert_synced()


@each_server
def test_a_table_is_not_synced_onto_itself_by_another_address(engine, pair):
    pair.dest = pair.source
    pair.relay("dest")
    pair.fails("confidential", "same")


VARIED = """
    create table t (id int primary key, word varchar(9), padded char(5), raw $bytes, f double precision, day date,
                    at $timestamp);
    insert into t select i, 'a\\b''é' || i, 'abcde', $hex(5c00ff), 0.30000000000000004, '2025-02-03',
                         '2025-03-30 02:30:00.5' from $series(3000);
    insert into t (id, word) values (0, '')"""


def assert_syncs_both_ways(odd, database, dbsync):
    plain = database("sqlite")
    plain.sql(VARIED)
    into = Pair(dbsync, plain, odd, chunk={"size": 1000})
    into.settle()
    odd.analyze("t")
    onward = Pair(dbsync, odd, database(odd.engine), chunk={"size": 1000})
    onward.settle()
    plain.sql("update t set word = '\\' where id = 2999")
    assert into.sync().writes == onward.sync().writes == (0, 1, 0)


def test_postgresqls_defaults_do_not_change_the_result(database, dbsync):
    odd = database("postgres")
    for setting in ("timezone = 'Europe/Berlin'", "datestyle = 'SQL, DMY'", "intervalstyle = sql_standard",
                    "extra_float_digits = -5", "bytea_output = escape", "standard_conforming_strings = off",
                    "client_encoding = latin1", "default_transaction_isolation = serializable"):
        odd.sql(f"alter database {odd.name} set {setting}")
    assert_syncs_both_ways(odd, database, dbsync)


def test_a_latin1_postgresql_database_takes_what_it_can_hold(servers, database, dbsync):
    odd = ServerDatabase(servers["postgres"], options="encoding latin1 locale 'C' template template0")
    assert_syncs_both_ways(odd, database, dbsync)
    pair = Pair(dbsync, database("sqlite"), odd)
    pair.source.sql("create table u (id int primary key, word text); insert into u values (1, 'é'), (31337, '東')")
    pair.fails("word", "31337")


@pytest.mark.parametrize("options", [
    ["--sql-mode=ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH", "--default-time-zone=+09:30", "--autocommit=0",
     "--character-set-server=latin1", "--default-storage-engine=MyISAM", "--group-concat-max-len=4",
     "--transaction-isolation=READ-UNCOMMITTED"],
    ["--local-infile=0", "--max-allowed-packet=64K"],
], ids=["odd sessions", "no LOAD DATA and small packets"])
def test_mysqls_defaults_do_not_change_the_result(options, database, dbsync):
    with Mysql(*options) as server:
        assert_syncs_both_ways(ServerDatabase(server), database, dbsync)
