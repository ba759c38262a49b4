"""Docker Compose accepts the Compose file, and the files that it names exist."""

import json
import os
import subprocess
from pathlib import Path

from harness.program import ROOT


def test_the_compose_file_is_valid():
    printed = subprocess.check_output(
        ["docker-compose", "--file", ROOT / "docker" / "compose.yaml", "config", "--format", "json"],
        env={**os.environ, "DBSYNC_TOKEN": "any"})
    services = json.loads(printed)["services"]

    build = services["dbsync"]["build"]
    assert Path(build["context"], build["dockerfile"]).is_file()
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert [Path(mount["source"]).exists() for mount in mounts if mount["type"] == "bind"] == [True, True]
