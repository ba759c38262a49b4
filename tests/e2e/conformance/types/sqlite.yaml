- &anything
  name: anything in a column with no type
  from: sqlite
  to: same
  type: " "
  values: 1 | 1.0 | '1' | x'31' | '' | x'' | 9e999 | -9223372036854775807 - 1 | cast(x'c328' as text) | 'a' || char(0) || 'b'
- {<<: *anything, name: anything in an integer column, type: integer, values: "1 | 1.5 | 'one' | x'01' | '' | 1e30"}
- {<<: *anything, name: anything in a text column, type: varchar(2), values: "'longer than two' | x'ff' | '1.0'"}
- {<<: *anything, name: anything in a date column, type: date, values: "'2025-01-02' | 2460677.5 | 1735776000 | 'soon' | '2025-01-02T03:04Z'"}
- {<<: *anything, name: anything in a boolean column, type: boolean, values: "0 | 1 | 2 | 'true' | 't'"}
- {<<: *anything, name: anything in a decimal column, type: "decimal(4,1)", values: "1.25 | 123456 | 'n/a' | 0.1"}
- {<<: *anything, name: anything in a JSON column, type: json, values: "'{\"a\":1}' | '{\"a\": 1}' | '{broken' | 5"}
- {from: sqlite, name: 64 bits in a column called int, type: int, values: "9223372036854775807 | 4294967296"}
- {from: sqlite, name: 64 bits in a column called tinyint, type: tinyint, values: "300 | -9223372036854775807"}
- {from: sqlite, name: a double in a column called float, type: float, values: "0.1 | 1e300"}
- {from: sqlite, type: real, values: "0.1 | 1 | 1e300"}
- {from: sqlite, type: numeric, values: "1 | 0.1 | 9007199254740993 | 1e-7"}
- {from: sqlite, name: text past its declared length, type: varchar(3), values: "'more than three'"}
- {from: sqlite, name: digits past the declared scale, type: "decimal(5,2)", may_fail: postgres mysql, values: "1.005 | 123456.5"}
- {from: sqlite, name: text in a column with no type, type: " ", opaque: true, values: "'a' | ''"}
- {from: sqlite, name: a type that nobody knows, type: whatever, opaque: true, values: "'a' | 'b'"}
- {from: sqlite, name: text that is not UTF-8, type: text, opaque: true, may_fail: postgres mysql, values: "cast(x'61ff62' as text)"}
