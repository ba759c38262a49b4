"""The times due of random cron expressions, against croniter."""

import datetime
import json
import random

from croniter import croniter

EXPRESSIONS = 10_000
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
DAYS = "sun mon tue wed thu fri sat".split()
FIELDS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, MONTHS), (0, 6, DAYS))


def random_field(chance, lowest, highest, names):
    def spell(value):
        return names[value - lowest] if names and chance.random() < 0.3 else str(value)

    def part():
        first, last = sorted(chance.sample(range(lowest, highest + 1), 2))
        step = chance.randint(2, highest)
        return chance.choice((spell(first), f"{spell(first)}-{spell(last)}", f"{first}-{last}/{step}", f"*/{step}"))

    return "*" if chance.random() < 0.35 else ",".join(part() for _ in range(chance.randint(1, 3)))


def random_expression(chance):
    if chance.random() < 0.01:
        return chance.choice(("@hourly", "@daily", "@weekly", "@monthly", "@yearly"))
    fields = [random_field(chance, *field) for field in FIELDS]
    # A day field that lists every day is set for cronie and for us, but croniter 1.3 takes it for `*`.
    expanded = croniter(" ".join(fields)).expanded
    return " ".join("*" if day in (2, 4) and expanded[day] == ["*"] else field for day, field in enumerate(fields))


def random_start(chance):
    start = datetime.datetime(2090, 1, 1, 0, 0, 30, tzinfo=datetime.UTC)
    return start + datetime.timedelta(minutes=chance.randrange(20 * 365 * 1440))


def croniters_next(expression, after):
    """From February, croniter 1.3 can step over the first days of March, so it is asked again from there."""
    found = croniter(expression, after).get_next(datetime.datetime)
    march = datetime.datetime(found.year, 3, 1, tzinfo=datetime.UTC)
    if after < march < found:
        first_minute = croniter.match(expression, march)
        return march if first_minute else croniter(expression, march).get_next(datetime.datetime)
    return found


def test_times_due_are_those_of_croniter(dbsync):
    chance = random.Random(5)
    cases = [(random_expression(chance), random_start(chance)) for _ in range(EXPRESSIONS)]
    files = [dbsync.contract("sqlite:a", "sqlite:b", str(number), table="t",
                             schedule={"cron": expression, "start": start.isoformat()}).name
             for number, (expression, start) in enumerate(cases)]
    reports = json.loads(dbsync("check", "--offline", "--json", *files).expect(0).stdout)["Jobs"]
    for (expression, start), report in zip(cases, reports, strict=True):
        ours = [datetime.datetime.fromisoformat(time) for time in report["NextRuns"][:2]]
        assert ours == [croniters_next(expression, after) for after in (start, ours[0])], (expression, start)
