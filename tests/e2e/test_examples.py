"""Runs the files in contracts/, and the examples of the README and the manual."""

import functools
import json
import re
import shutil

import pytest

from harness.program import ROOT
from harness.service import Service
from manual import blocks, run_shell

SHOP = """
    create table customers (id int primary key, name varchar(40) not null, email varchar(60), phone varchar(20),
                            password varchar(40));
    create table orders (id int primary key, customer int not null references customers (id),
                         status varchar(10) not null, total int not null, updated_at $timestamp not null);
    create table import_tmp (id int primary key);
    insert into customers values (1, 'Ada', 'ada@example.com', '555-0100', 'hunter2'), (2, 'Bo', null, null, 'x');
    insert into orders values (1, 1, 'paid', 10, '2027-01-01 10:00:00'), (2, 1, 'draft', 20, '2027-01-02 10:00:00'),
                              (3, 2, 'shipped', 30, '2027-01-03 10:00:00')
"""


@pytest.fixture
def shop(database, dbsync):
    """`shop(source, dest)` gives a filled source and an empty destination, which the examples then use."""
    shutil.copytree(ROOT / "contracts", dbsync.folder / "contracts")

    def make(source_engine, dest_engine):
        source, dest = database(source_engine), database(dest_engine)
        source.sql(SHOP)
        dbsync.environment.update(SOURCE_URL=source.url(read_only=True), DEST_URL=dest.url())
        return source, dest

    return make


@pytest.fixture
def shell(dbsync):
    return functools.partial(run_shell, dbsync)


def test_getting_started_prints_what_it_shows(shell):
    output = shell(*blocks("getting-started.md", "sh"))
    shown = blocks("getting-started.md", "text")
    assert shown and [block for block in shown if block not in output] == []


def test_the_recipes_show_the_example_files():
    shown = blocks("recipes.md", "yaml")
    assert shown and set(shown) < {path.read_text() for path in (ROOT / "contracts").iterdir()}


def test_reporting_replica(shop, shell):
    _, dest = shop("postgres", "postgres")
    shell(*blocks("recipes.md", "sh", "A reporting replica"))
    assert dest.query("select * from customers")[0] == ["id", "name", "email", "phone"]
    assert dest.rows("select id from orders order by id") == [(1,), (3,)]


def test_masked_staging(shop, shell):
    _, dest = shop("postgres", "mysql")
    shell(*blocks("recipes.md", "sh", "Production to staging"))
    (row,) = dest.rows("select name, email, phone, password from customers where id = 1")
    assert re.fullmatch(r"\w{16} \w{16}@example.invalid None locked", " ".join(map(str, row)))
    assert dest.value("select count(*) from orders") == 3


def test_whole_database(shop, shell):
    _, dest = shop("mysql", "postgres")
    shell(*blocks("recipes.md", "sh", "A whole database"))
    assert list(dest.tables()) == ["customers", "orders"]


def test_the_readme_s_commands_work(shop, shell, dbsync):
    source, dest = shop("mysql", "postgres")

    def here(text):
        return re.sub(r"mysql://\S+", source.url(read_only=True), re.sub(r"postgres://\S+", dest.url(), text))

    _, copy, commands = blocks("../README.md", "sh")
    (contract,) = blocks("../README.md", "yaml")
    (dbsync.folder / "shop.yaml").write_text(here(contract))
    shell(here(copy))
    source.sql("update orders set total = 11 where id = 1")
    diff, run, _ = commands.splitlines(keepends=True)
    assert "total 10 -> 11" in shell("set +e\n", diff, run)
    assert dest.rows("select id, total from orders order by id") == [(1, 11), (2, 20), (3, 30)]


def test_the_reference_s_contract_is_valid(dbsync):
    (contract,) = blocks("contract.md", "yaml")
    (dbsync.folder / "shop.yaml").write_text(contract)
    assert "due" in dbsync("check", "--offline", "shop.yaml", DB_PASSWORD="x").expect(0).stdout


def test_the_api_s_example_starts_a_job(shop, shell, dbsync):
    source, dest = shop("postgres", "mysql")
    service = Service.serve(dbsync)
    (commands,) = blocks("http-api.md", "sh")
    commands = re.sub(r"postgres://\S+", source.url(), re.sub(r"mysql://\S+", dest.url(), commands))
    assert shell(commands.replace("localhost:8081", service.url)).count('"ID":"shop"') == 2
    service.wait("shop", "done")
    assert dest.value("select count(*) from orders") == 3


def test_the_manual_s_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], page.name


def test_archive(shop, shell):
    source, dest = shop("mysql", "sqlite")
    commands = blocks("recipes.md", "sh", "An archive")
    shell(*commands)
    source.sql("delete from orders where id = 1;"
               "update orders set status = 'paid', updated_at = '2027-01-04 10:00:00' where id = 2")
    shell(*commands)
    assert dest.rows("select id, status from order_archive order by id") == [(1, "PAID"), (2, "PAID"), (3, "SHIPPED")]


def test_totals(shop, dbsync):
    _, dest = shop("postgres", "sqlite")
    dbsync.sync(ROOT / "contracts" / "totals.json")
    assert dest.rows("select * from customer_totals order by customer") == [(1, 2, 20), (2, 1, 30)]


def test_minimal(shop, dbsync):
    source, _ = shop("sqlite", "sqlite")
    shutil.copy(source.path, dbsync.folder / "contracts" / "shop.db")
    assert dbsync("run", "--json", "contracts/minimal.yaml").expect(0).writes == (5, 0, 0)
    assert (dbsync.folder / "contracts" / "replica.db").exists()


def test_viant(shop, dbsync):
    source, dest = shop("mysql", "postgres")
    dest.sql("create table orders (id int primary key, status text, total int);"
             "insert into orders values (1, 'paid', 99), (8, 'paid', 0), (9, 'draft', 0)")
    login = {"Username": "viant_example", "Password": "p@ss/w:rd[x]"}
    source.server.add_user(*login.values())
    (dbsync.folder / ".secret").mkdir()
    (dbsync.folder / ".secret" / "shop-reader.json").write_text(json.dumps(login))
    path = dbsync.folder / "contracts" / "viant.yaml"
    path.write_text(
        path.read_text().replace("shop-db:3306", f"127.0.0.1:{source.server.port}")
        .replace("reports-db port=5432 user=sync", f"127.0.0.1 port={dest.server.port} user={dest.server.admin}")
        .replace("dbname: shop", f"dbname: {source.name}").replace("dbname: reports", f"dbname: {dest.name}"))

    result = dbsync("run", "--json", path, HOME=str(dbsync.folder)).expect(0)
    assert result.job["ID"] == f"{dest.name}:orders"
    assert result.stderr.count("not needed") == 1
    assert dest.rows("select * from orders order by id") == [(1, "paid", 10), (3, "shipped", 30), (9, "draft", 0)]
