"""A real kube-apiserver accepts the manifests. It has no nodes, so no pod runs."""

import subprocess

import pytest

from harness.program import ROOT
from harness.servers import free_port
from harness.waiting import wait_until

MANIFESTS = ROOT / "packaging" / "kubernetes"


@pytest.fixture
def kubectl(daemon, tmp_path):
    etcd, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    (tmp_path / "tokens.csv").write_text("test-token,test,1,system:masters\n")
    (tmp_path / "kubeconfig").touch()
    subprocess.run(["openssl", "genrsa", "-out", tmp_path / "accounts.key", "2048"], check=True)
    daemon("etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", peers)
    daemon("kube-apiserver", f"--etcd-servers={etcd}", f"--secure-port={port}", "--bind-address=127.0.0.1",
           "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--cert-dir=certificates",
           "--token-auth-file=tokens.csv", "--service-account-issuer=test", "--service-account-key-file=accounts.key",
           "--service-account-signing-key-file=accounts.key")

    def call(*arguments, text=None):
        return subprocess.run(
            ["kubectl", "--kubeconfig=kubeconfig", "--cache-dir=cache", f"--server=https://127.0.0.1:{port}",
             "--certificate-authority=certificates/apiserver.crt", "--token=test-token", *arguments],
            input=text, cwd=tmp_path, capture_output=True, text=True)

    wait_until(lambda: call("get", "namespace", "default").returncode == 0, "kube-apiserver", seconds=120)
    return call


def test_the_manifests_are_valid_under_the_restricted_pod_policy(kubectl):
    assert kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted").returncode == 0
    apply = ("apply", "--validate=strict", "--warnings-as-errors", "--filename")

    applied = kubectl(*apply, MANIFESTS)
    assert applied.returncode == 0, applied.stderr
    assert applied.stdout.count(" created") == 4

    job = (MANIFESTS / "job.yaml").read_text().replace("dbsync-shop", "broken")
    assert "unknown field" in kubectl(*apply, "-", text=job.replace("completionMode", "completionMod")).stderr
    assert "restricted" in kubectl(*apply, "-", text=job.replace("runAsNonRoot: true", "")).stderr
