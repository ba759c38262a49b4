- &postgres
  from: postgres
  type: numeric
  exact: trim_scale({0})::text
  values: 0 | -0.000000000000000000000001 | 123456789012345678901234567890.123456789 | 10000 | 0.0001
- {<<: *postgres, name: numeric past 65 digits, may_fail: mysql, values: "1e100 + 1e-100 | -1e-1000 | 1e1000"}
- {<<: *postgres, name: numeric that is no number, may_fail: mysql, values: "'NaN' | 'Infinity' | '-Infinity'"}
- {<<: *postgres, type: "numeric(100,40)", values: "1e59 + 1e-40 | 0"}
- {<<: *postgres, type: "numeric(3,-2)", values: "99900 | -100"}
- {<<: *postgres, type: "numeric(2,5)", values: "0.00099 | -0.00001"}
- {from: postgres, type: real, opaque: true, values: "0.1 | 16777216 | 16777218 | 3.4028235e38 | 1.17549435e-38"}
- {from: postgres, type: float8, name: infinite floats, may_fail: mysql, values: "'Infinity' | '-Infinity'"}
- {from: postgres, type: float8, name: a float that is no number, may_fail: mysql sqlite, values: "'NaN' | 1"}
- {from: postgres, to: same, type: float8, name: negative zero, values: "'-0' | 1"}
- &opaque {from: postgres, opaque: true, type: money, values: "'-92233720368547758.08' | '0.01' | '1234567.89'"}
- {<<: *opaque, name: dates far away, type: date, may_fail: mysql, values: "'4713-01-01 BC' | '0001-12-31 BC' | '10000-01-01' | 'infinity'"}
- {<<: *opaque, name: times far away, type: timestamp, may_fail: mysql, values: "'0100-06-01 12:00:00.5 BC' | '294276-12-31 23:59:59.999999' | '-infinity'"}
- {from: postgres, type: timestamptz, odbc: true, values: "'1883-11-18 12:00:00-07:52:58' | '2025-10-26 02:30+02' | '2025-10-26 02:30+01' | '2100-01-01 00:00:00.000001Z'"}
- {<<: *opaque, name: midnight at the end of the day, type: time, values: "'24:00:00' | '00:00:00'"}
- {<<: *opaque, type: timetz, values: "'10:00+01' | '09:00+00' | '23:59:59.999999-15:59'"}
- {<<: *opaque, type: interval, values: "'1 day' | '24 hours' | '1 mon' | '30 days' | '-178000000 years' | '-1 day +0.000001 s'"}
- {<<: *opaque, type: interval day to second(2), odbc: true, values: "'3 days 04:05:06.78'"}
- {<<: *opaque, type: "int[]", values: "'{}' | '{NULL}' | '{{1,2},{3,4}}' | '[-2:-1]={1,2}' | '{1,2}'"}
- <<: *opaque
  type: text[]
  values: >-
    array['', 'NULL', null] | array['a,b', '{', '"', '\', ' '] | array['🦀']
- {<<: *opaque, type: "varchar(3)[]", values: "'{abc,d}'"}
- {<<: *opaque, type: "timestamptz[]", values: "array['2025-01-01 10:00+05'::timestamptz, 'infinity']"}
- {<<: *opaque, type: "bytea[]", values: "array[$hex(00ff), $hex()]"}
- {<<: *opaque, type: "jsonb[]", values: "array['{\"a\": 1}'::jsonb, 'null', null]"}
- {<<: *opaque, type: "float8[]", values: "'{0.1,NaN,1e-320}'"}
- {<<: *opaque, type: int8range, values: "'empty' | '(,)' | '[1,9223372036854775807)'"}
- {<<: *opaque, type: numrange, values: "'(1.5,2.25]' | '[1.5,2.25]'"}
- {<<: *opaque, type: daterange, values: "'[2025-01-02,infinity)' | '[2025-01-02,)'"}
- {<<: *opaque, type: tstzmultirange, values: "'{}' | '{[2025-01-01 00:00+03,2025-02-01),[2026-01-01,)}'"}
- {<<: *opaque, type: bit(3), values: "b'000' | b'001' | b'100'"}
- {<<: *opaque, type: bit(70), values: "5::bit(70) | (-1)::bit(70)"}
- {<<: *opaque, type: varbit, values: "b'' | b'0' | b'00' | b'101010101'"}
- {from: postgres, type: inet, values: "'192.0.2.1' | '192.0.2.1/24' | '2001:db8::1'"}
- {from: postgres, type: cidr, values: "'192.0.2.0/24' | '2001:db8::/32'"}
- {from: postgres, type: macaddr, values: "'00:00:5e:00:53:01'"}
- {from: postgres, type: macaddr8, values: "'00:00:5e:ef:10:00:00:01'"}
- {from: postgres, type: xml, values: "'<a b=\"é\">&amp;</a>' | 'a fragment <b/>' | '<a  b=\"é\">&amp;</a>'"}
- {from: postgres, type: tsvector, values: "'fat:2A,4 ''it''''s'':1' | ''"}
- {from: postgres, type: tsquery, values: "'a & !b:*' | 'a <2> b'"}
- {from: postgres, type: jsonpath, values: "'$.a[*] ? (@ > 1)'"}
- {from: postgres, type: jsonb, json: true, values: "'{\"bb\": 1, \"a\": {\"c\": [1.5, \"é\"]}}' | 'null' | '7' | '\"7\"'"}
- {<<: *opaque, to: same, name: json keeps its spelling, type: json, values: "'{\"a\":1,\"a\":2}' | '{\"a\":2}' | '\"\\u0000\"'"}
- {<<: *opaque, type: point, values: "'(0.1,1e300)' | '(0.1000001,1e300)'"}
- {<<: *opaque, type: line, values: "'{1,-1,0}'"}
- {<<: *opaque, type: lseg, values: "'[(0,0),(1,1)]'"}
- {<<: *opaque, type: box, values: "'(2,2),(0,0)' | '(4,1),(0,0)'"}
- {<<: *opaque, type: "box[]", values: "'{(2,2),(0,0);(4,1),(0,0)}'"}
- {<<: *opaque, type: path, values: "'[(0,0),(1,1)]' | '((0,0),(1,1))'"}
- {<<: *opaque, type: polygon, values: "'((0,0),(1,1),(1,0))'"}
- {<<: *opaque, type: circle, values: "'<(0,0),1>' | '<(5,5),1>'"}
- {from: postgres, type: oid, values: "0 | 4294967295"}
- {from: postgres, type: name, values: "'' | 'é name'"}
- {from: postgres, type: '"char"', values: "'a' | ''"}
- {from: postgres, type: bpchar, opaque: true, values: "'a' | 'b c'"}
- {from: postgres, type: pg_lsn, values: "'FFFFFFFF/1'"}
- {<<: *opaque, type: xid8, values: "'18446744073709551615'"}
- {<<: *opaque, type: tid, values: "'(4294967295,1)'"}
- {<<: *opaque, type: pg_snapshot, values: "'10:20:11,15'"}
- {<<: *opaque, type: regclass, values: "'pg_type' | 'pg_class'"}
- {<<: *opaque, type: aclitem, values: "'reader=r/postgres'"}
- {from: postgres, type: citext, setup: create extension citext, values: "'Word' | 'word'"}
- {<<: *opaque, type: hstore, setup: create extension hstore, values: "'' | 'a=>NULL' | 'a=>\"NULL\", \"b c\"=>é'"}
- {<<: *opaque, type: ltree, setup: create extension ltree, values: "'top.branch' | ''"}
- name: an enum
  from: postgres
  setup: create type "Size" as enum ('', 'it''s', 'a,b', 'big', 'BIG', 'big ')
  type: '"Size"'
  values: "'' | 'it''s' | 'a,b' | 'big' | 'BIG' | 'big '"
- <<: *opaque
  name: an array of an enum from another schema
  setup: create schema kinds; create type kinds.size as enum ('s', 'm')
  type: kinds.size[]
  values: "'{s,m,NULL}' | '{}'"
- name: a domain over a domain
  from: postgres
  setup: create domain cents as numeric(9,2) check (value >= 0); create domain price as cents default 1 check (value < 1000)
  type: price
  values: 0 | 999.99
- <<: *opaque
  name: an array of composites that nest
  setup: >-
    create type side as enum ('l', 'r'); create domain code as varchar(3);
    create type part as (s side, c code, at timestamptz); create type whole as (parts part[], note text)
  type: whole[]
  values: >-
    array[(array[('l', 'a"b', '2025-01-01Z')::part], '')::whole] | array[(null, null)::whole] | array[null::whole]
- <<: *opaque
  name: a range of one's own
  setup: create type span as range (subtype = float8)
  type: span
  values: "'[0.1,0.2)' | 'empty'"
