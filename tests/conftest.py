"""The fixtures of all end-to-end tests."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.databases import ENGINES, Scratch
from harness.program import ROOT, Dbsync
from harness.sanitizers import Reports
from harness.servers import Mysql, Servers


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--thorough", action="store_true", help="try every direction and moment, not a sample")
    parser.addoption("--sample", help="any text, which picks the conformance sample; by default the commit's id")
    parser.addoption("--engine", choices=ENGINES, help="keep to the conformance cases with this engine on a side")
    parser.addoption("--seeds", type=int, help="how many seeds the model and fault tests run")


def commit_id() -> str:
    """Outside of a repository, each checkout has one sample."""
    if shutil.which("git") is None or not (ROOT / ".git").exists():
        return "none"
    return subprocess.run(["git", "rev-parse", "--short=12", "HEAD"], cwd=ROOT, capture_output=True,
                          text=True).stdout.strip() or "none"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mariadb(wanted=True): is for MariaDB alone, or else for MySQL itself")
    if not hasattr(config, "workerinput"):  # Workers inherit it, and so agree even if a commit comes between.
        os.environ["DBSYNC_TEST_SAMPLE"] = config.getoption("sample") or commit_id()
    config.option.sample = os.environ["DBSYNC_TEST_SAMPLE"]


def pytest_report_header(config: pytest.Config) -> str:
    return f"conformance: --sample {config.option.sample}"


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """A run has either MariaDB or MySQL, and .ci/run makes one of each."""
    others = [item for item in items if (mark := item.get_closest_marker("mariadb"))
              and mark.kwargs.get("wanted", True) != Mysql.is_mariadb()]
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if item not in others]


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
