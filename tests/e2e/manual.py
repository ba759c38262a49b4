"""Finds and runs the examples in the manual."""

import re
import subprocess

from harness.program import BINARY, ROOT


def blocks(page, language, heading=""):
    """The code blocks of a page, or of its section that starts with `heading`."""
    text = (ROOT / "docs" / page).read_text()
    section = text.split(f"\n## {heading}")[1].split("\n## ")[0] if heading else text
    return re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)


def run_shell(dbsync, *scripts):
    """Runs commands that must succeed, and returns all that they print."""
    environment = {**dbsync.environment, "PATH": f"{BINARY.parent}:{dbsync.environment['PATH']}"}
    result = subprocess.run(["sh", "-ec", "".join(scripts)], cwd=dbsync.folder, env=environment, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout
