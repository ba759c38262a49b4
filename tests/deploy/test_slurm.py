"""The array script syncs a table on a real Slurm of one machine, which the test starts as root on loopback."""

import os
import secrets
import socket
import subprocess

import pytest

from harness.databases import Scratch
from harness.program import BINARY, ROOT, Dbsync
from harness.servers import Servers, free_port
from harness.waiting import wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=4096
PartitionName=all Nodes=ALL Default=YES
"""


@pytest.fixture
def slurm(daemon, tmp_path, monkeypatch):
    (tmp_path / "slurm.conf").write_text(CONFIGURATION.format(
        host=socket.gethostname().split(".")[0], folder=tmp_path, controller_port=free_port(), node_port=free_port()))
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    monkeypatch.setenv("PATH", f"{BINARY.parent}:{os.environ['PATH']}")
    (tmp_path / "munge.key").write_bytes(secrets.token_bytes(128))
    (tmp_path / "munge.key").chmod(0o600)
    daemon("munged", "--foreground", "--force", f"--socket={tmp_path}/munge.socket", f"--key-file={tmp_path}/munge.key",
           f"--pid-file={tmp_path}/munge.pid", f"--seed-file={tmp_path}/munge.seed")
    wait_until((tmp_path / "munge.socket").exists, "munged")
    daemon("slurmctld", "-D")
    daemon("slurmd", "-D")
    wait_until(lambda: subprocess.getoutput("sinfo --noheader --format=%t") == "idle", "an idle node")


def test_an_array_loads_a_table_and_syncs_it_again(slurm, tmp_path):
    with Servers() as servers, Scratch(servers, tmp_path) as database, Dbsync(tmp_path) as dbsync:
        source, dest = database("postgres"), database("postgres")
        command = ["sbatch", "--wait", ROOT / "packaging" / "slurm" / "sync.sbatch", dbsync.contract(source, dest)]
        for change in ("create table t (id int primary key, v int); insert into t select i, i from $series(50000)",
                       "delete from t where id % 100 = 0; update t set v = 0 where id % 77 = 0"):
            source.sql(change)
            subprocess.run(command, env=dbsync.environment, cwd=tmp_path, check=True, timeout=180)
            assert dest.contents() == source.contents()
    assert len(list(tmp_path.glob("dbsync-*.log"))) == 8
