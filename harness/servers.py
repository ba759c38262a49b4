"""PostgreSQL and MariaDB or MySQL servers that live in a temporary folder and listen on loopback."""

import abc
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import psycopg2
import pymysql
from pymysql.constants import CLIENT

from harness.waiting import wait_until

READER = "reader"  # The user that has SELECT alone.
WRITER = "writer"  # The user that has what the manual asks for in a destination.
Row = tuple[Any, ...]
AnyServer = TypeVar("AnyServer", bound="Server")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Server(abc.ABC):
    """Runs from entering a `with` block until leaving it, which also removes its files."""

    engine: str
    admin: str
    account: str  # The system user that it runs as when we are root.

    def __init__(self, *options: str, durable: bool = False, port: int | None = None, home: Path | None = None) -> None:
        """`options` go to the server's command line. Unless `durable`, it does not wait for the disk.

        A server with a `home` keeps its files there, and finds them again the next time.
        """
        self.options, self.durable, self._kept = options, durable, home is not None
        self.port = port or free_port()
        self.folder = home or Path(tempfile.mkdtemp(prefix=f"dbsync-{self.engine}-"))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self._process: subprocess.Popen[bytes] | None = None
        self.own(self.folder)

    def __enter__(self: AnyServer) -> AnyServer:
        try:
            if is_new := not self.data.exists():
                self._install()
            self.start()
            if is_new:
                self._add_users()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(crash=not self._kept)
        if not self._kept:
            shutil.rmtree(self.folder)

    def start(self) -> None:
        """Returns once the server accepts connections."""
        self._process = self._spawn(self._command())
        wait_until(self._accepts, f"{self.engine} to start", seconds=120)

    def stop(self, crash: bool = False) -> None:
        if self._process:
            self._process.send_signal(self._stop_signal(crash))
            self._process.wait()
            self._process = None

    def restart(self, crash: bool = False) -> None:
        self.stop(crash)
        self.start()

    def sql(self, script: str, database: str | None = None) -> list[Row]:
        """Runs statements as the administrator, and returns the rows of the last."""
        with contextlib.closing(self.connect(database)) as connection:
            return self.execute(connection, script)

    def execute(self, connection: Any, script: str) -> list[Row]:
        with connection.cursor() as cursor:
            cursor.execute(script)
            while self.engine == "mysql" and cursor.nextset():
                pass
            return list(cursor.fetchall()) if cursor.description else []

    def pids(self) -> list[int]:
        """The server's process and its children."""
        assert self._process
        parent = self._process.pid
        return [parent, *map(int, Path(f"/proc/{parent}/task/{parent}/children").read_text().split())]

    def cpu_seconds(self) -> float:
        """The processor time that the server has used since it started."""
        ticks = 0
        for pid in self.pids():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def own(self, path: Path) -> None:
        """Gives a file to the user that the server runs as."""
        if os.geteuid() == 0:
            shutil.chown(path, self.account)

    def run_tool(self, *command: str | Path) -> None:
        """Runs a program as the user that the server runs as."""
        if self._spawn(command).wait() != 0:
            raise RuntimeError(f"{command[0]} failed:\n{self._log_tail()}")

    def _spawn(self, command: Sequence[str | Path]) -> subprocess.Popen[bytes]:
        user = self.account if os.geteuid() == 0 else None
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(command, user=user, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log,
                                    stderr=log)

    def _accepts(self) -> bool:
        if self._process is None or self._process.poll() is not None:
            raise RuntimeError(f"{self.engine} ended:\n{self._log_tail()}")
        try:
            self.connect().close()
        except (psycopg2.OperationalError, pymysql.OperationalError):
            return False
        return True

    def _log_tail(self) -> str:
        return (self.folder / "log").read_text(errors="replace")[-3000:]

    @abc.abstractmethod
    def connect(self, database: str | None = None) -> Any:
        """The administrator's connection, in autocommit mode, with UTC and standard quoting."""

    @abc.abstractmethod
    def add_user(self, name: str, password: str) -> None:
        """Makes a user who must give this password, and may read and write everything."""

    @abc.abstractmethod
    def _install(self) -> None: ...

    @abc.abstractmethod
    def _command(self) -> list[str | Path]: ...

    @abc.abstractmethod
    def _add_users(self) -> None: ...

    @abc.abstractmethod
    def _stop_signal(self, crash: bool) -> signal.Signals: ...


class Postgres(Server):
    """Debian's newest, or the one in the folder DBSYNC_TEST_POSTGRES_BIN. Its socket is in `folder`."""

    engine = admin = account = "postgres"

    @staticmethod
    def program(name: str) -> Path:
        if folder := os.environ.get("DBSYNC_TEST_POSTGRES_BIN"):
            return Path(folder) / name
        servers = Path("/usr/lib/postgresql").glob("*/bin/postgres")
        return max(servers, key=lambda path: int(path.parts[-3])).with_name(name)

    def connect(self, database: str | None = None) -> Any:
        connection = psycopg2.connect(
            host="127.0.0.1", port=self.port, user=self.admin, dbname=database or "postgres", client_encoding="UTF8",
            options="-c timezone=UTC -c datestyle=ISO,MDY -c intervalstyle=postgres -c extra_float_digits=3"
            " -c bytea_output=hex -c standard_conforming_strings=on -c search_path=public")
        connection.autocommit = True
        return connection

    def add_user(self, name: str, password: str) -> None:
        with contextlib.closing(self.connect()) as connection:
            connection.cursor().execute(f'create role "{name}" login superuser password %s', [password])

    def _install(self) -> None:
        self.run_tool(self.program("initdb"), f"--pgdata={self.data}", f"--username={self.admin}", "--auth=trust",
                      "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
        rules = [f"all {self.admin},{READER},{WRITER} %s trust", "replication all %s trust", "all all %s scram-sha-256"]
        lines = [f"{kind} {rule % address}\n" for rule in rules for kind, address in (("local", ""), ("host", "all"))]
        (self.data / "pg_hba.conf").write_text("".join(lines))

    def _command(self) -> list[str | Path]:
        return [self.program("postgres"), "-D", self.data, f"--port={self.port}", "--listen_addresses=127.0.0.1",
                f"--unix_socket_directories={self.folder}", f"--fsync={self.durable}", *self.options]

    def _add_users(self) -> None:
        self.sql(f"create role {READER} login; grant pg_read_all_data to {READER};"
                 f" create role {WRITER} login")

    def _stop_signal(self, crash: bool) -> signal.Signals:
        return signal.SIGQUIT if crash else signal.SIGINT


class Mysql(Server):
    """Debian's MariaDB, or the MySQL in the folder DBSYNC_TEST_MYSQL_BIN. Its socket is `folder`/socket."""

    engine = account = "mysql"
    admin = "root"

    @staticmethod
    def is_mariadb() -> bool:
        return not os.environ.get("DBSYNC_TEST_MYSQL_BIN")

    def connect(self, database: str | None = None) -> Any:
        return pymysql.connect(
            host="127.0.0.1", port=self.port, user=self.admin, database=database, charset="utf8mb4", autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS, max_allowed_packet=1 << 30,
            sql_mode="ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT,STRICT_ALL_TABLES",
            init_command="set time_zone = '+00:00'")

    def add_user(self, name: str, password: str) -> None:
        literal = password.replace("'", "''")
        self.sql(f"create user '{name}'@'%' identified by '{literal}'; grant all on *.* to '{name}'@'%'")

    def _program(self) -> list[str | Path]:
        if self.is_mariadb():
            return ["/usr/sbin/mariadbd", *self._storage()]
        return [Path(os.environ["DBSYNC_TEST_MYSQL_BIN"]) / "mysqld", *self._storage(), "--mysqlx=OFF",
                "--auto-generate-certs=OFF", "--skip-log-bin", "--cte-max-recursion-depth=1000000000"]

    def _storage(self) -> list[str]:
        hasty = [] if self.durable else ["--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync"]
        return ["--no-defaults", f"--datadir={self.data}", f"--tmpdir={self.folder}", *hasty]

    def _install(self) -> None:
        if self.is_mariadb():
            self.run_tool("mariadb-install-db", *self._storage(), "--skip-test-db",
                          "--auth-root-authentication-method=normal")
        else:
            self.run_tool(*self._program(), "--initialize-insecure")

    def _command(self) -> list[str | Path]:
        return [*self._program(), f"--port={self.port}", "--bind-address=127.0.0.1", f"--socket={self.folder}/socket",
                "--character-set-server=utf8mb4", "--max-allowed-packet=1G", *self.options]

    def _add_users(self) -> None:
        self.sql(f"create user {READER}@'%'; grant select on *.* to {READER}@'%';"
                 f" create user {WRITER}@'%'; grant process on *.* to {WRITER}@'%'")

    def _stop_signal(self, crash: bool) -> signal.Signals:
        return signal.SIGKILL if crash else signal.SIGTERM


class Servers(contextlib.ExitStack):
    """One server for each engine, started when it is first asked for."""

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[str, Server] = {}

    def __getitem__(self, engine: str) -> Server:
        if engine not in self._running:
            self._running[engine] = self.enter_context(Postgres() if engine == "postgres" else Mysql())
        return self._running[engine]
