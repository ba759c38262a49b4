"""PgBouncer in front of a PostgreSQL server."""

import signal
from pathlib import Path
from typing import Any

import psycopg2

from harness.databases import ServerDatabase
from harness.servers import READER, Postgres, Server


class Pooler(Postgres):
    """Has a pool of `size` backends for each database and user. `settings` go into its configuration file."""

    def __init__(self, server: Server, mode: str = "transaction", size: int = 8, **settings: object) -> None:
        super().__init__()
        self.server = server
        self.data.mkdir()  # So there is nothing to install.
        (self.data / "users").write_text(f'"{self.admin}" ""\n"{READER}" ""\n')
        settings = {"listen_addr": "127.0.0.1", "listen_port": self.port, "unix_socket_dir": "", "auth_type": "trust",
                    "auth_file": self.data / "users", "pool_mode": mode, "default_pool_size": size,
                    "server_round_robin": 1, "query_wait_timeout": 0, **settings}
        lines = ["[databases]", f"* = host=127.0.0.1 port={server.port}", "[pgbouncer]",
                 *(f"{name} = {value}" for name, value in settings.items())]
        (self.data / "pgbouncer.ini").write_text("\n".join(lines) + "\n")

    def connect(self, database: str | None = None, user: str | None = None) -> Any:
        """A client that makes no settings."""
        connection = psycopg2.connect(host="127.0.0.1", port=self.port, user=user or self.admin,
                                      dbname=database or "postgres")
        connection.autocommit = True
        return connection

    def _command(self) -> list[str | Path]:
        return ["/usr/sbin/pgbouncer", self.data / "pgbouncer.ini"]

    def _stop_signal(self, crash: bool) -> signal.Signals:
        return signal.SIGKILL


class PooledDatabase(ServerDatabase):
    """dbsync reaches it through the pooler, and the test directly."""

    def __init__(self, pooler: Pooler) -> None:
        super().__init__(pooler.server)
        self.pooler = pooler

    def url(self, read_only: bool = False, port: int | None = None) -> str:
        return super().url(read_only, port or self.pooler.port)
