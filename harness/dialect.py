"""Lets one SQL text serve every engine.

`$text`, `$bytes` and `$timestamp` are types, `$hex(00ff)` is a value of bytes, `$repeat('x', 9)` is a long text,
and `$series(9)` is a table whose column `i` counts from 1.
"""

import re
from collections.abc import Mapping

from harness.servers import Mysql

# One text, or a text for each engine. A key may name several engines, with blanks between them.
Script = str | Mapping[str, str]

_COUNTER = r"(with recursive n(i) as (select 1 union all select i + 1 from n where i < \1) select i from n) series"
_SEQUENCE = r"(select cast(seq as signed) as i from seq_1_to_\1) series"
_PATTERNS = (r"\$text\b", r"\$bytes\b", r"\$timestamp\b", r"\$hex\((\w*)\)", r"\$repeat\(('[^']*'), (\d+)\)",
             r"\$series\((\d+)\)")
_SPELLINGS = {
    "postgres": ("text", "bytea", "timestamp", r"decode('\1', 'hex')", r"repeat(\1, \2)",
                 r"generate_series(1, \1::bigint) series(i)"),
    "mysql": ("longtext", "longblob", "datetime(6)", r"x'\1'", r"repeat(\1, \2)",
              _SEQUENCE if Mysql.is_mariadb() else _COUNTER),
    "sqlite": ("text", "blob", "datetime", r"x'\1'", r"replace(printf('%.\2c', '.'), '.', \1)", _COUNTER),
}


def translate(script: Script, engine: str) -> str:
    """The engine's own SQL; empty if `script` has none for it."""
    if not isinstance(script, str):
        script = ";\n".join(text for engines, text in script.items() if engine in engines.split())
    for pattern, spelling in zip(_PATTERNS, _SPELLINGS[engine]):
        script = re.sub(pattern, spelling, script)
    return script.strip()


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
