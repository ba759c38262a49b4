"""Compares rows from two engines by their values, whichever types hold them."""

import datetime
import json
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from harness.servers import Row

_CLOCK = re.compile(r"(-?)(\d+):(\d\d):(\d\d(?:\.\d+)?)")


def _parsed(text: str, like: Any) -> Any:
    """Reads text as the kind of value that `like` is, if it can."""
    try:
        if isinstance(like, (int, float, Decimal)):
            return Decimal(text)
        if isinstance(like, datetime.date):
            return datetime.datetime.fromisoformat(text)
    except (ValueError, ArithmeticError):
        return text
    if isinstance(like, (datetime.time, datetime.timedelta)) and (clock := _CLOCK.fullmatch(text)):
        sign, hours, minutes, seconds = clock.groups()
        micros = int((int(hours) * 3600 + int(minutes) * 60 + Decimal(seconds)) * 1_000_000)
        return datetime.timedelta(microseconds=-micros if sign else micros)
    return text


def _plain(value: Any) -> Any:
    """One spelling for all the types that can hold a value."""
    match value:
        case float():
            return _plain(Decimal(repr(value)))
        case Decimal() if value.is_nan():
            return "NaN"
        case datetime.datetime():
            return value.astimezone(datetime.UTC).replace(tzinfo=None) if value.tzinfo else value
        case datetime.date():
            return datetime.datetime.combine(value, datetime.time())
        case datetime.time():
            return _parsed(value.isoformat(), value)
        case list():
            return repr(value)
    return value


def _json(value: Any) -> Any:
    if value is None:
        return None
    document = json.loads(value if isinstance(value, (str, bytes)) else repr(value), parse_float=Decimal)
    # A fraction in lowest terms is exact, and the same for each spelling of the number.
    return json.dumps(document, sort_keys=True, default=lambda number: {"\0ratio": number.as_integer_ratio()})


def _column(name: str, values: Sequence[Any]) -> list[Any]:
    if name.startswith("json"):
        return list(map(_json, values))
    like = next((value for value in values if not isinstance(value, (str, bytes, type(None)))), None)
    return [_plain(_parsed(value, like) if isinstance(value, str) else value) for value in values]


def difference(names: Sequence[str], wanted: Sequence[Row], found: Sequence[Row]) -> str:
    """Empty if both hold the same rows as often. A column whose name starts with "json" is compared as JSON."""
    rows = list(zip(*map(_column, names, zip(*wanted, *found))))
    surplus = Counter(rows[len(wanted):])
    surplus.subtract(rows[:len(wanted)])
    return "; ".join(f"{side.total()} {word}, such as {ascii(list(side)[:2])[:500]}"
                     for word, side in (("missing", -surplus), ("extra", +surplus)) if side)
