- {type: smallint, odbc: true, values: "-32768 | 0 | 32767"}
- {type: int, odbc: true, values: "-2147483648 | -1 | 2147483647"}
- {type: bigint, odbc: true, values: "-9223372036854775807 - 1 | 9007199254740993 | 9223372036854775807"}
- {type: "decimal(15,4)", odbc: true, values: "-99999999999.9999 | 0 | 0.0001 | 10000 | 12.5"}
- {type: "decimal(38,0)", from: postgres mysql, odbc: true, values: "99999999999999999999999999999999999999 | -1"}
- {type: "decimal(30,30)", from: postgres mysql, values: "0.000000000000000000000000000001 | -0.999999999999999999999999999999"}
- {type: double precision, odbc: true, values: "0.1 | 0.30000000000000004 | 0.3 | -1e300 | 1e15 | 123456789012345678e0"}
- name: the ends of double
  type: double precision
  from: postgres mysql
  values: 2.2250738585072014e-308 | 5e-324 | 1.7976931348623157e308 | -1.7976931348623157e308
- {type: boolean, odbc: true, values: "true | false"}
- {type: varchar(5), odbc: true, values: "'' | ' ' | 'a' | 'A' | 'a ' | 'á' | 'NULL' | '🦀🦀🦀🦀🦀'"}
- {type: char(4), opaque: true, odbc: true, values: "'' | 'ab' | ' ab' | 'abcd' | 'ñ'"}
- type: $text
  odbc: true
  values: "'\\' | '\\N' | '\\.' | '\\\\n' | '\t' | '\r\n' | '\x1a\x01\x7f' | '\uFEFFx' | '\uFFFD' | 'e\u0301' | '\u00e9' | '''\"`' | '{?}' | '007' | '1e3'"
- {name: long text, type: $text, odbc: true, values: "$repeat('ß', 127) | $repeat('a', 8191) | $repeat('🦀', 70000)"}
- {type: $bytes, odbc: true, values: "$hex() | $hex(00) | $hex(0000) | $hex(5c4e) | $hex(0a0d095c2722) | $hex(c328fffe) | $hex(20)"}
- {type: date, odbc: true, values: "'0001-01-01' | '1582-10-10' | '1900-03-01' | '1969-12-31' | '2000-02-29' | '9999-12-31'"}
- {type: time, odbc: true, values: "'00:00:00' | '12:34:56' | '23:59:59'"}
- {type: time(6), from: postgres mysql, odbc: true, values: "'00:00:00.000001' | '23:59:59.999999' | '01:02:03.5'"}
- type: $timestamp
  odbc: true
  values: >-
    '0001-01-01 00:00:00' | '1969-12-31 23:59:59.999999' | '1999-12-31 23:59:59.999999' | '2025-09-28 02:50:00'
    | '2038-01-19 03:14:08.000001' | '9999-12-31 23:59:59.999999'
- type: uuid
  mariadb: true
  odbc: true
  values: "'00000000-0000-0000-0000-000000000000' | '6ccd780c-baba-1026-9564-5b8c656024db' | 'ffffffff-ffff-4fff-bfff-ffffffffffff'"
- type: json
  json: true
  values: >-
    '{"z": 1,   "a": [true, null, {}]}' | 'null' | '"null"' | '[]' | '"\u00e9\n\"\\"' | '[9007199254740993, 1.25]' | '""'
