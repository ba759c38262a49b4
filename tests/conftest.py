"""The fixtures of all end-to-end tests."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.databases import Scratch
from harness.program import Dbsync
from harness.servers import Servers


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--thorough", action="store_true", help="try every direction and moment, not a sample")
    parser.addoption("--seeds", type=int, help="how many seeds the model and fault tests run")


@pytest.fixture(scope="session")
def servers() -> Iterator[Servers]:
    """`servers["postgres"]` and `servers["mysql"]`, which all tests share."""
    with Servers() as running:
        yield running


@pytest.fixture
def database(servers: Servers, tmp_path: Path) -> Iterator[Scratch]:
    """`database("mysql")` makes an empty database that lasts as long as the test."""
    with Scratch(servers, tmp_path) as scratch:
        yield scratch


@pytest.fixture
def dbsync(database: Scratch, tmp_path: Path) -> Iterator[Dbsync]:
    """`dbsync("run", path)` runs the program. Its processes end before the test's databases are dropped."""
    with Dbsync(tmp_path) as program:
        yield program
