"""The fixtures of all end-to-end tests."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.databases import Scratch
from harness.program import Dbsync
from harness.sanitizers import Reports
from harness.servers import Servers


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--thorough", action="store_true", help="try every direction and moment, not a sample")
    parser.addoption("--seeds", type=int, help="how many seeds the model and fault tests run")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers() -> int:
    """The tests wait about as long as they compute, and each worker has servers of its own."""
    return min(2 * len(os.sched_getaffinity(0)), 8)


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Reports]:
    reports = Reports(tmp_path_factory.mktemp("sanitizers"))
    os.environ.update(reports.environment())
    yield reports
    reports.assert_none()


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports: Reports) -> Iterator[None]:
    """Comes before a test's other fixtures, and so looks once they have ended its processes."""
    yield
    sanitizer_reports.assert_none()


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
