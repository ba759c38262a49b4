"""What is installed or shipped works away from the checkout."""

import re
import subprocess
import urllib.request

import pytest
import yaml

from harness.program import BINARY, ROOT, Running
from harness.servers import free_port
from harness.waiting import wait_until

BUILD = BINARY.parent


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return next(folder.glob("*.deb"))


def test_the_package_depends_on_what_the_program_loads(package):
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert {"libpq5", "libmariadb3", "libsqlite3-0", "libyaml-cpp0.7", "tzdata"} <= set(re.split("[ ,\n]", depends))


def test_the_packaged_service_runs_the_compose_files_contract(package, dbsync, database):
    root, port = dbsync.folder / "root", free_port()
    output("dpkg-deb", "--extract", package, root)
    source, dest = database("mysql"), database("postgres")
    source.sql((ROOT / "docker" / "shop.sql").read_text())
    healthcheck = [ROOT / "docker" / "healthcheck.sh", str(port)]
    assert subprocess.run(healthcheck).returncode != 0

    unit = (root / "usr/lib/systemd/system/dbsync.service").read_text()
    command = re.search("^ExecStart=(.*)", unit, re.MULTILINE)[1].replace("/etc/dbsync", str(ROOT / "docker"))
    environment = {**dbsync.environment, "PATH": str(root / "usr/bin"), "SOURCE_URL": source.url(read_only=True),
                   "DEST_URL": dest.url()}
    server = Running([*command.split(), "--listen", f"127.0.0.1:{port}"], environment, dbsync.folder / "serve")
    dbsync.callback(server.kill)
    wait_until(lambda: "sales" in dest.tables(), "the scheduled run")
    assert dest.value("select count(*) from sales") == 20000
    assert subprocess.run(healthcheck).returncode == 0
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/") as page:
        assert b"<html" in page.read()


def test_the_kubernetes_jobs_arguments_sync_a_table(dbsync, database):
    job, contracts = (yaml.safe_load((ROOT / "packaging/kubernetes" / name).read_text())
                      for name in ("job.yaml", "contracts.yaml"))
    for name, text in contracts["data"].items():
        (dbsync.folder / name).write_text(text)
    source, dest = database("postgres"), database("postgres")
    source.sql("create table t (id int primary key); insert into t select i from $series(1000)")
    arguments = " ".join(job["spec"]["template"]["spec"]["containers"][0]["args"]).replace("/etc/dbsync/contracts/", "")
    for index in range(job["spec"]["completions"]):
        dbsync(*arguments.replace("$(JOB_COMPLETION_INDEX)", str(index)).split(), SOURCE_URL=source.url(),
               DEST_URL=dest.url()).expect(0)
    assert dest.contents() == source.contents()


def test_the_example_builds_against_the_installed_library(prefix, dbsync, database):
    build = dbsync.folder / "example"
    sanitizers = re.search("DBSYNC_SANITIZE:STRING=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    output("cmake", "-GNinja", "-S", ROOT / "examples/library", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}",
           f"-DCMAKE_CXX_FLAGS={sanitizers and f'-fsanitize={sanitizers}'}")
    output("cmake", "--build", build)
    source, dest = database("sqlite"), database("sqlite")
    source.sql("create table t (id int primary key); insert into t values (1), (2)")
    assert output(build / "sync_contract", dbsync.contract(source, dest)) == "2 rows changed\n"
    assert dest.contents() == source.contents()


@pytest.mark.parametrize("words, expected", [("d", {"demo", "diff"}), ("run --f", {"--from", "--full"}),
                                             ("diff --format j", {"jsonl"})])
def test_completion_offers_commands_and_options(prefix, words, expected):
    script = f"""source {prefix}/share/bash-completion/completions/dbsync
                 COMP_WORDS=(dbsync {words}) COMP_CWORD={len(words.split())}
                 _dbsync {prefix}/bin/dbsync; echo "${{COMPREPLY[@]}}" """
    assert set(output("bash", "-c", script).split()) == expected


def test_the_manual_and_the_man_page_have_every_command_and_option(prefix, dbsync):
    overview = dbsync("--help").expect(0).stdout
    commands = re.findall("^  ([a-z]+)  ", overview, re.MULTILINE)
    helps = overview + "".join(dbsync(command, "--help").expect(0).stdout for command in commands)
    options = set(re.findall("^  (?:-.,)?(--[a-z-]+)", helps, re.MULTILINE))
    assert "run" in commands and "--shard" in options

    man_page = output("gzip", "-dc", prefix / "share/man/man1/dbsync.1.gz").replace("\\-", "-")
    for page in (man_page, (ROOT / "docs" / "cli.md").read_text()):
        assert set(re.findall("--[a-z][a-z-]+", page)) == options
        assert [command for command in commands if not re.search(f"(dbsync|.B) {command}", page)] == []


def test_the_deployment_files_name_this_version(dbsync):
    version = dbsync("--version").expect(0).stdout.split()[1]
    assert f"## {version}\n" in (ROOT / "CHANGELOG.md").read_text()
    for name in ("job.yaml", "deployment.yaml"):
        assert f"image: dbsync:{version}\n" in (ROOT / "packaging/kubernetes" / name).read_text()
