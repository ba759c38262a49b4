"""Fixtures for the tests that need other projects' servers. docs/install.md says how to run them."""

import contextlib
import subprocess

import pytest


@pytest.fixture
def daemon(tmp_path):
    """`daemon(program, argument...)` starts a process that lasts as long as the test, with its log in tmp_path."""
    with contextlib.ExitStack() as stack:
        def start(program, *arguments):
            with open(tmp_path / f"{program}.log", "wb") as log:
                process = subprocess.Popen([program, *arguments], cwd=tmp_path, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.terminate)

        yield start
