"""The dashboard, in Chromium."""

import contextlib
import re

import pytest
from selenium.webdriver import ActionChains, Keys

from harness.browser import open_browser, set_screen
from harness.waiting import wait_until


@pytest.fixture(scope="module")
def browser():
    with open_browser() as chromium:
        yield chromium
        chromium.get("about:blank")


def show(browser, selector, text):
    script = "return document.querySelector(arguments[0]).innerText"
    wait_until(lambda: text in browser.execute_script(script, selector), f"{text!r} in {selector}")


def count(browser, selector):
    return browser.execute_script("return document.querySelectorAll(arguments[0]).length", selector)


def press(browser, name):
    """Reaches the control with the Tab key alone, and presses it."""
    for _ in range(40):
        if browser.switch_to.active_element.accessible_name == name:
            return ActionChains(browser).send_keys(Keys.ENTER).perform()
        ActionChains(browser).send_keys(Keys.TAB).perform()
    pytest.fail(f"Tab does not reach {name}")


def test_a_schedule_is_run_cancelled_and_paused_by_keyboard_behind_a_token(browser, serve, pair):
    service, sides = serve(DBSYNC_TOKEN="sesame"), pair(blocked=True)
    service.api("PUT", "schedules/a", sides.contract("a", schedule={"cron": "@yearly"}))
    browser.get(service.url)
    wait_until(lambda: browser.switch_to.active_element.get_attribute("id") == "token", "the token's field")
    ActionChains(browser).send_keys("wrong", Keys.ENTER).perform()
    show(browser, "#offline", "did not accept")
    ActionChains(browser).send_keys(Keys.BACKSPACE * 5, "sesame", Keys.ENTER).perform()
    show(browser, "#schedules", "@yearly")

    press(browser, "Run a")
    show(browser, "#running", "%")
    assert count(browser, "#running progress[value]") == count(browser, "#running canvas[aria-label]") == 1
    press(browser, "Cancel a")
    show(browser, "#runs", "cancelled")
    press(browser, "Pause a")
    show(browser, "#schedules", "paused")
    assert not service.schedules()["a"]["Active"]
    assert browser.switch_to.active_element.accessible_name == "Resume a", "the focus was lost"
    assert count(browser, "#durations rect") == count(browser, "#changes rect") == 1

    service.running.kill()
    show(browser, "#offline", "out of date")


def test_names_and_errors_stay_text_and_fit_a_phone(browser, serve, pair):
    service, name = serve(), "<img src=x onerror=alert(1)>" + "W" * 100
    error = service.api("POST", "sync", pair().contract(name, table="<b>" + "x" * 60), status=422)["Error"]
    set_screen(browser, 360, 700)
    browser.get(service.url)
    show(browser, "#recent", name)
    show(browser, "#runs", error)
    assert count(browser, "img, b") == 0
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    fetched = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert fetched and all(url.startswith(service.url) for url in fetched)


def test_chunks_to_come_and_notes_are_shown(browser, serve, database):
    service, source, dest = serve(), database("postgres"), database("postgres")
    for side in (source, dest):
        side.sql("create table t (id int primary key); insert into t select generate_series(1, 400); analyze t")
    source.sql("alter table t add extra int")
    with contextlib.closing(source.connect()) as holder:
        holder.cursor().execute("select pg_advisory_lock(1)")
        service.api("POST", "sync", {
            "source": source.url(), "dest": dest.url(), "async": True, "chunk": {"size": 10, "threads": 1},
            "where": "id <> 205 or pg_advisory_lock_shared(1) is not null", "destWhere": ""})
        browser.get(service.url)
        show(browser, "#running", "20 done")
        to_come = re.search(r"about (\d+) to come", browser.find_element("css selector", ".legend").text)
        assert 15 <= int(to_come[1]) <= 30
    show(browser, "#recent", "1 note")
    browser.find_element("css selector", "#recent summary").click()
    show(browser, "#recent", "added the column extra")
