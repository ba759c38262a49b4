"""Moves the example shop as docs/migration.md does, and breaks the sync as docs/troubleshooting.md describes."""

import contextlib
import re
from types import SimpleNamespace

import pytest

from harness.databases import ServerDatabase
from harness.pair import Pair
from harness.program import ROOT, Dbsync
from harness.servers import Mysql
from manual import blocks, run_shell

pytestmark = pytest.mark.skipif(not Mysql.is_mariadb(), reason="the shop is written for MariaDB")

CONTRACT = ROOT / "examples" / "shop" / "shop.yaml"
# The columns that Python's two clients do not give alike as they are.
READINGS = {
    "coupons": ("code, percent, nullif(expires_at, 0)", "*"),
    "customers": ("id, email, full_name, password_hash, nullif(born, 0), is_active, newsletters, preferences,"
                  " default_address_id, updated_at",
                  "id, email, full_name, password_hash, born, is_active, newsletters, preferences,"
                  " default_address_id, updated_at"),
    "products": ("id, sku, name, description, price, status, is_fragile + 0, attributes, updated_at",
                 "id, sku, name, description, price, status, is_fragile, attributes, updated_at"),
}


@pytest.fixture(scope="module")
def shop(servers, tmp_path_factory):
    """The shop and its copy, as the manual's first two sections leave them."""
    mysql, postgres = servers["mysql"], servers["postgres"]
    with Dbsync(tmp_path_factory.mktemp("shop")) as dbsync:
        (dbsync.folder / "examples").symlink_to(ROOT / "examples")
        (setup,) = blocks("migration.md", "sh", "Set up")
        setup = setup.replace(":3306", f":{mysql.port}").replace(":5432", f":{postgres.port}")
        dbsync.environment.update(line.removeprefix("export ").split("=") for line in setup.splitlines()[-2:])
        dbsync.environment.update(PGHOST="127.0.0.1", PGPORT=str(postgres.port), PGUSER=postgres.admin)
        client = f"alias mariadb='mariadb --no-defaults -h127.0.0.1 -P{mysql.port} -u{mysql.admin}'\n"
        output = run_shell(dbsync, client, setup, *blocks("migration.md", "sh", "Load"))
        pair = Pair(dbsync, ServerDatabase(mysql, name="shop"), ServerDatabase(postgres, name="shop"))
        pair.contract = lambda: CONTRACT
        pair.comparisons = [
            {side: f"select {columns} from {table}"
             for side, columns in zip(("source", "dest"), READINGS.get(table, "**"))}
            for table in [*pair.source.tables(), "revenue_by_day"]]
        yield SimpleNamespace(pair=pair, source=pair.source, dest=pair.dest, output=output)
        pair.source.drop()
        pair.dest.drop()
        mysql.sql("drop user if exists shop_reader, picky")
        postgres.sql("drop role shop_owner")


def test_the_load_prints_what_the_manual_shows(shop):
    assert blocks("migration.md", "yaml") == [CONTRACT.read_text()]
    shown = "".join(blocks("migration.md", "text")).splitlines()
    assert shown and [line for line in shown if line not in shop.output] == []
    assert len(shop.source.tables()) == 20
    shop.pair.assert_synced()


def test_a_user_with_select_alone_brings_the_foreign_keys_and_their_actions(shop):
    query = ("select delete_rule, update_rule from information_schema.referential_constraints"
             " where constraint_schema = '{}'")
    wanted = [tuple(rule.replace("RESTRICT", "NO ACTION") for rule in row)
              for row in shop.source.rows(query.format("shop"))]
    assert len(wanted) > 20 and sorted(shop.dest.rows(query.format("public"))) == sorted(wanted)


def test_grants_of_single_tables_bring_checks_json_and_actions(shop, database, dbsync):
    shop.source.sql("create user picky; grant select on products to picky; grant select on product_images to picky;"
                    " grant select (id, product_id) on reviews to picky")
    dest = database("mysql")
    url = shop.source.url().replace("root@", "picky@")
    assert "may hide tables" in dbsync("run", "--from", url, "--to", dest.url()).expect(1).stderr
    dbsync("run", "--from", url, "--to", dest.url(), "products", "product_images", "reviews").expect(0)
    definitions = str([dest.rows(f"show create table {table}") for table in ("products", "product_images")])
    assert [text for text in ('"price" > 0', "json_valid", "ON DELETE CASCADE") if text not in definitions] == []


def test_defaults_arrive(shop):
    with contextlib.closing(shop.dest.connect()) as connection, connection.cursor() as cursor:
        cursor.execute("begin; insert into products (sku, name, price) values ('new', 'New', 1)"
                       " returning id, is_fragile, status")
        ((next_id,),) = shop.source.rows("select auto_increment from information_schema.tables"
                                         " where table_schema = database() and table_name = 'products'")
        assert cursor.fetchall() == [(next_id, 0, "draft")]
        cursor.execute("insert into shipments (order_id, warehouse_id) values (100001, 1)"
                       " returning shipped_on = current_date")
        assert cursor.fetchall() == [(True,)]
        cursor.execute("insert into orders (customer_id, address_id, total) values (1, 1, 0) returning id")
        assert cursor.fetchall() == [(110001,)]


def test_a_day_s_changes_on_both_sides_are_synced(shop):
    shop.source.sql("""
        insert into customers (id, email, first_name, last_name, password_hash) values (3000, 'new', 'A', 'B', 'x');
        insert into addresses values (3000, 3000, 'Ring 1', '1010', 'AT');
        update customers set default_address_id = 3000 where id = 3000;
        insert into categories values (7, null, 'Gifts', 0), (6, 7, 'Boxes', 0);
        update coupons set code = 'HELLO' where code = 'WELCOME';
        delete from orders where status = 'cancelled' and id < 100100;
        update products set description = (select group_concat(md5(seq)) from seq_1_to_300) where id = 9;
        delete from page_views limit 3;
        alter table suppliers add phone varchar(20) default '555-0100'""")
    shop.dest.sql("update products set price = 1 where id = 5; insert into settings values ('stray', '', '')")
    assert all(shop.pair.settle().writes)


@pytest.mark.parametrize("side, damage, repair, words", [
    ("source", "alter user shop_reader identified by 'x'", "alter user shop_reader identified by 'secret'",
     ["source mysql://shop_reader@", "Access denied"]),
    ("dest", "delete from settings; revoke insert on settings from shop_owner",
     "grant insert on settings to shop_owner", ["settings", "dest postgres://", "permission denied"]),
    ("source", "rename table coupons to coupon", "rename table coupon to coupons",
     ["the source has no table coupons", "nearest name is coupon."]),
    ("source", "alter table customers rename column born to b", "alter table customers rename column b to born",
     ["customers: the expression for born"]),
    ("source", "alter table addresses modify postcode varchar(20); update addresses set postcode = repeat('1', 11)"
     " where id = 7", "update addresses set postcode = '1' where id = 7",
     ["addresses.postcode at id = 7", "does not fit"]),
    ("dest", "update stock set on_hand = 0, reserved = 0; alter table stock add constraint none check (on_hand = 0)",
     "alter table stock drop constraint none", ["stock", "violates check constraint"]),
    ("source", "update orders set coupon = 'SPRING26' where id = 100002", "update orders set coupon = null"
     " where id = 100002", ["orders", "SPRING26", "violates foreign key constraint"]),
])
def test_an_error_names_its_cause_and_the_next_run_recovers(shop, side, damage, repair, words):
    getattr(shop, side).sql(damage)
    error = shop.pair.run().expect(1).job["Error"]
    getattr(shop, side).sql(repair)
    assert [word for word in words if word not in error] == [], error
    assert not re.match(r"\w+: \w+[:.]", error), "it names a table that is not at fault"
    shop.pair.run().expect(0)


def test_check_explains_a_renamed_column(shop):
    shop.source.sql("alter table warehouses rename column name to title")
    result = shop.pair.dbsync("check", CONTRACT)
    shop.source.sql("alter table warehouses rename column title to name")
    assert "warehouses: the column name was synced" in result.expect(1).stderr and "renamed" in result.stderr


def test_the_switch_finds_no_difference(shop):
    shop.source.sql("update stock set reserved = 0")
    run_shell(shop.pair.dbsync, *blocks("migration.md", "sh", "Switch over"))
    assert (shop.pair.dbsync.folder / "audit.csv").read_text() == "Table,Change,Key,Old,New\n"
    shop.pair.assert_synced()
