- name: text keys under collations that order differently
  to: postgres mysql
  contract: {chunk: {size: 9, threads: 3}}
  odbc: true
  steps:
    - source:
        postgres: create table t (k text collate "C" primary key, v int)
        mysql: create table t (k varchar(30) collate utf8mb4_swedish_ci primary key, v int)
        sqlite: create table t (k text collate nocase primary key, v int)
    - dest:
        postgres: create table t (k text collate "und-x-icu" primary key, v int)
        mysql: create table t (k varchar(30) collate utf8mb4_unicode_ci primary key, v int)
    - source: insert into t select case i % 5 when 0 then 'a' when 1 then 'Z' when 2 then '-' when 3 then 'Ö' else ' ß' end || i, i from $series(120)
    - sync: [120, 0, 0]
    - source: update t set v = -v where v % 10 = 3; delete from t where v % 10 = 4; insert into t values ('', 0)
    - sync: [1, 12, 12]

- name: keys with quotes and backslashes as the ends of chunks
  contract: {chunk: {size: 1}}
  odbc: true
  steps:
    - source: |
        create table t (k varchar(20) primary key, v int);
        insert into t values ('''', 1), ('\', 2), ('\''; --', 3), ('%', 4), ('?', 5), ('🦀', 6), ('{fn x}', 7), ('$1', 8)
    - sync: [8, 0, 0]
    - source: update t set v = 0 where v < 4; delete from t where v > 6
    - sync: [0, 3, 2]

- name: keys that only their bytes tell apart
  from: postgres sqlite
  steps:
    - source: create table t (k text primary key, v int); insert into t values ('ss', 1), ('ß', 2), ('SS', 3), ('ss ', 4), ('', 5), (' ', 6), ('🦀', 7), ('🐙', 8)
    - sync: [8, 0, 0]
    - source: update t set v = 0 where v in (2, 6); delete from t where v in (4, 7)
    - sync: [0, 2, 2]

- name: keys that the destination would merge are both named
  from: postgres sqlite
  steps:
    - source: create table t (k varchar(20) primary key, v int); insert into t values ('Tangerine', 1), ('other', 2), ('tANGERINE', 3)
    - dest:
        postgres: create extension citext; create table t (k citext primary key, v int)
        mysql: create table t (k varchar(20) primary key, v int)
        sqlite: create table t (k text collate nocase primary key, v int)
    - fails: [Tangerine, tANGERINE]
    - dest: insert into t values ('Tangerine', 1)
    - fails: [Tangerine, tANGERINE]

- name: a key changes its spelling where the destination ignores that
  steps:
    - source: create table t (k varchar(20) primary key, v int); insert into t values ('WORD', 1), ('other', 2)
    - dest:
        postgres: create extension citext; create table t (k citext primary key, v int)
        mysql: create table t (k varchar(20) primary key, v int)
        sqlite: create table t (k text collate nocase primary key, v int)
    - dest: insert into t values ('word', 1), ('other', 2)
    - sync

- name: a long text key
  from: postgres sqlite
  steps:
    - source: create table t (k text primary key, v int); insert into t select $repeat('x', 700) || i, i from $series(5)
    - sync: [5, 0, 0]
    - source: update t set v = 0 where v = 2
    - sync: [0, 1, 0]

- name: binary keys
  contract: {chunk: {size: 2}}
  odbc: true
  steps:
    - source: {postgres sqlite: "create table t (k $bytes primary key, v int)", mysql: "create table t (k varbinary(8) primary key, v int)"}
    - source: insert into t values ($hex(), 1), ($hex(00), 2), ($hex(0000), 3), ($hex(20), 4), ($hex(5c27), 5), ($hex(80), 6), ($hex(ff), 7)
    - sync: [7, 0, 0]
    - source: update t set v = 0 where v in (1, 6); delete from t where v = 2
    - sync: [0, 2, 1]

- name: decimal keys of different scales
  contract: {chunk: {size: 2}}
  odbc: true
  steps:
    - source: create table t (k decimal(8,2) primary key, v int); insert into t values (-10, 1), (-9.5, 2), (0, 3), (9.5, 4), (10, 5), (100.01, 6)
    - dest: create table t (k decimal(12,4) primary key, v int); insert into t values (9.5, 4), (10, 0), (10.0001, 9)
    - sync: [4, 1, 1]

- name: decimal keys that a double cannot tell apart
  from: postgres mysql
  contract: {chunk: {size: 2}}
  steps:
    - source: create table t (k decimal(30,0) primary key, v int); insert into t select 100000000000000000000000 + i, i from $series(9)
    - sync: [9, 0, 0]
    - source: update t set v = 0 where v = 4; delete from t where v = 5
    - sync: [0, 1, 1]

- name: keys of floats, dates, times and booleans
  contract: {chunk: {size: 1}}
  steps:
    - source: |
        create table t (f double precision, d date, at $timestamp, b boolean, v int, primary key (f, d, at, b));
        insert into t values (0.1, '1999-12-31', '1960-01-01 00:00:00.000001', true, 1), (0.1, '1999-12-31', '1960-01-01 00:00:00.000001', false, 2),
          (0.1, '1999-12-31', '1960-01-01 00:00:00.000002', true, 3), (0.1, '2000-01-01', '2025-01-01 00:00:00', true, 4),
          (-1e100, '2000-01-01', '2025-01-01 00:00:00', true, 5), (0.30000000000000004, '2000-01-01', '2025-01-01 00:00:00', true, 6)
    - sync: [6, 0, 0]
    - source: update t set v = 0 where v in (2, 6); delete from t where v = 3
    - sync: [0, 2, 1]

- name: an enum as the key, whose order is not its labels'
  from: postgres mysql
  contract: {chunk: {size: 1}}
  steps:
    - source:
        postgres: create type step as enum ('z', 'm', 'a', '2'); create table t (k step primary key, v int)
        mysql: create table t (k enum('z', 'm', 'a', '2') primary key, v int)
    - source: insert into t values ('z', 1), ('m', 2), ('a', 3), ('2', 4)
    - sync: [4, 0, 0]
    - source: update t set v = 0 where v = 4; delete from t where v = 1
    - sync: [0, 1, 1]

- name: unsigned keys on both sides of the sign bit
  from: mysql
  contract: {chunk: {size: 1}}
  steps:
    - source: |
        create table t (k bigint unsigned primary key, v int);
        insert into t values (0, 1), (9223372036854775807, 2), (9223372036854775808, 3), (18446744073709551614, 4), (18446744073709551615, 5)
    - sync: [5, 0, 0]
    - source: update t set v = 0 where v = 5; delete from t where v = 3
    - sync: [0, 1, 1]

- name: the extremes of bigint, and nothing between but a crowd at zero
  contract: {chunk: {size: 40, threads: 2}}
  odbc: true
  steps:
    - source: |
        create table t (k bigint primary key, v int); insert into t select i - 100, 0 from $series(200);
        insert into t values (9223372036854775807, 1), (9223372036854775806, 2), (-9223372036854775807 - 1, 3)
    - sync: [203, 0, 0]
    - source: delete from t where v = 1; update t set v = 9 where v = 3
    - sync: [0, 1, 1]

- name: a key that is a number on one side and text on the other
  contract: {chunk: {size: 7}}
  steps:
    - source: create table t (k int primary key, v int); insert into t select i, i from $series(30)
    - dest: create table t (k varchar(9) primary key, v int); insert into t values ('9', 9), ('10', 0), ('100', 0)
    - sync: [28, 1, 1]

- name: a composite key in another order, and descending
  contract: {chunk: {size: 6}}
  odbc: true
  steps:
    - source: create table t (a int, b varchar(5), v int, primary key (b, a)); insert into t select i % 5, 'b' || (i % 7), i from $series(35)
    - dest: create table t (v int, b varchar(5) not null, a int not null); create unique index back on t (a desc, b)
    - sync: [35, 0, 0]
    - source: update t set v = 0 where a = 2; delete from t where b = 'b3'
    - sync: [0, 6, 5]

- name: key parts do not run together
  odbc: true
  steps:
    - source: create table t (a varchar(5), b varchar(5), primary key (a, b)); insert into t values ('xy', 'z'), ('x', 'yz'), ('', 'xyz')
    - sync: [3, 0, 0]
    - source: update t set a = 'xyz', b = '' where a = ''
    - sync: [1, 0, 1]

- name: idColumns with no index on either side
  contract: {idColumns: [code], chunk: {size: 30}}
  odbc: true
  steps:
    - both: create table t (code int, v int); insert into t select i * 37 % 101, 0 from $series(100)
    - source: update t set v = 1 where code < 4; delete from t where code > 98
    - sync: [0, 3, 2]

- name: idColumns other than the primary key, which then changes
  contract: {idColumns: [code]}
  steps:
    - both: create table t (id int primary key, code varchar(5) not null unique); insert into t values (1, 'a'), (2, 'b')
    - source: update t set id = id + 10
    - sync: [0, 2, 0]

- name: repeated idColumns are refused, far apart and on a first load too
  contract: {idColumns: [code], chunk: {size: 10}}
  odbc: true
  steps:
    - source: create table t (id int primary key, code int); insert into t select i, case when i in (1, 90) then 31337 else i end from $series(90)
    - fails: [code, 31337]
    - dest: create table t (id int, code int); insert into t values (1, 31337)
    - fails: [code, 31337]

- name: repeated idColumns in the destination are repaired or refused
  contract: {idColumns: [code]}
  steps:
    - both: create table t (code int, v int); insert into t values (31337, 1), (2, 2)
    - dest: insert into t values (31337, 1)
    - sync_or_fail: [code, 31337]

- name: NULL in one part of idColumns is refused
  contract: {idColumns: [shop, code]}
  odbc: true
  steps:
    - source: create table t (shop int, code int, v int); insert into t values (1, 1, 1), (1, null, 2)
    - fails: [code, "null"]

- name: NULL in a SQLite primary key
  from: sqlite
  steps:
    - source: create table t (code text primary key, v int); insert into t values ('a', 1), (null, 2), (null, 3)
    - sync_or_fail: [code, "null"]

- name: a unique key that holds NULLs is not the key
  odbc: true
  steps:
    - source: create table t (code int unique, v int); insert into t values (1, 1), (null, 2), (null, 2)
    - sync: [3, 0, 0]
    - source: insert into t values (null, 2)
    - sync: [1, 0, 0]

- name: a partial unique index is not the key
  from: postgres sqlite
  steps:
    - source: |
        create table t (code int not null, live int not null); create unique index one_live on t (code) where live = 1;
        insert into t values (1, 1), (1, 0), (1, 0)
    - sync: [3, 0, 0]

- name: with no key, only the surplus copies go
  odbc: true
  steps:
    - both: create table t (a varchar(5), f double precision, b $bytes, d decimal(6,2))
    - source: insert into t values ('x', 0.1, $hex(00), 1.5), ('x', 0.1, $hex(00), 1.5), (null, null, null, null), ('q', 1, null, 1)
    - dest: |
        insert into t select 'x', 0.1, $hex(00), 1.5 from $series(5); insert into t select null, null, null, null from $series(2);
        insert into t values ('Q', 1, null, 1), ('q', 1, null, 1), ('q ', 1, null, 1)
    - sync: [0, 0, 6]

- name: with no key, and types that have no equality
  from: postgres
  equal: ["select n, json_body from t"]
  steps:
    - source: create table t (n int, json_body json, p point, x xml); insert into t select i % 2, '{}', '(1,2)', '<a/>' from $series(4)
    - sync: [4, 0, 0]
    - source: delete from t where ctid = '(0,1)'
    - sync: [0, 0, 1]

- name: with no key, in a partitioned destination
  to: postgres
  steps:
    - source: create table t (a int); insert into t values (2)
    - dest: |
        create table t (a int) partition by list (a); create table one partition of t for values in (1);
        create table two partition of t for values in (2); insert into t values (1), (2)
    - sync: [0, 0, 1]

- name: with no key, and a column called rowid
  steps:
    - both: create table t (rowid int, v int); insert into t values (1, 1), (1, 2)
    - source: delete from t where v = 2
    - sync: [0, 0, 1]

- name: keys of mixed kinds in SQLite
  from: sqlite
  to: same
  contract: {chunk: {size: 1}}
  equal: ["select quote(k), v from t"]
  steps:
    - source: create table t (k primary key not null, v); insert into t values (1, 1), (1.5, 2), ('1', 3), (x'31', 4), ('a', 5)
    - sync: [5, 0, 0]
    - source: update t set v = 0 where v = 3; delete from t where v = 4
    - sync: [0, 1, 1]
