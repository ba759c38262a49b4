- name: names with quotes, blanks, dots and reserved words
  odbc: true
  steps:
    - source: |
        create table "My ""odd"" `table`" ("order" int primary key, "a b" int, "x.y" int, "100%" int, "back\slash" int, "$1 ?" int, "Ünï" int, "t" int);
        create table "group" ("from" int primary key); insert into "group" values (1);
        insert into "My ""odd"" `table`" values (1, 1, 1, 1, 1, 1, 1, 1), (2, 2, 2, 2, 2, 2, 2, 2)
    - sync: [3, 0, 0]
    - source: update "My ""odd"" `table`" set "$1 ?" = 0; delete from "My ""odd"" `table`" where "order" = 2
    - sync: [0, 1, 1]

- name: a table with a dot in its name
  contract: {table: v1.2}
  steps:
    - source: create table "v1.2" (id int primary key); insert into "v1.2" values (1)
    - sync: [1, 0, 0]

- name: names of the greatest length that differ at their end
  steps:
    - source: |
        create table a_name_that_is_as_long_as_postgresql_allows_a_name_to_be_at_al1 (id int primary key, v int unique);
        create table a_name_that_is_as_long_as_postgresql_allows_a_name_to_be_at_al2 (id int primary key, v int unique);
        insert into a_name_that_is_as_long_as_postgresql_allows_a_name_to_be_at_al2 values (1, 1)
    - sync: [1, 0, 0]

- name: tables that differ only by case
  from: postgres mysql
  to: postgres mysql
  steps:
    - source: create table "Item" (id int primary key); create table item (id int primary key); insert into "Item" values (1); insert into item values (2), (3)
    - sync: [3, 0, 0]

- name: columns that differ only by case
  from: postgres
  steps:
    - source: create table t (id int primary key, "Size" int, size int); insert into t values (1, 2, 3)
    - sync_or_fail: [size]

- name: columns match whatever their case
  odbc: true
  equal: [select * from t]
  steps:
    - source: create table t ("ID" int primary key, "LastName" varchar(9)); insert into t values (1, 'a')
    - dest: create table t (id int primary key, lastname varchar(9)); insert into t values (1, 'b')
    - sync: [0, 1, 0]

- name: an underscore in a name is no wildcard
  contract: {table: a_c}
  equal: [select * from a_c]
  odbc: true
  steps:
    - both: create table abc (other int primary key, more int)
    - source: create table a_c (id int primary key); insert into a_c values (1)
    - sync: [1, 0, 0]

- name: schemas are created, and keep tables of one name apart
  from: postgres
  to: same
  contract: {tables: ["north.*", "South Side.t"]}
  steps:
    - source: |
        create schema north; create schema "South Side"; create table north.t (id serial primary key);
        create table "South Side".t (id int primary key references north.t); insert into north.t values (1), (2); insert into "South Side".t values (2)
    - sync: [3, 0, 0]

- name: two tables never fall into one
  from: postgres
  to: mysql sqlite
  contract: {tables: [north.t, south.t]}
  steps:
    - source: |
        create schema north; create schema south; create table north.t (id int primary key); create table south.t (id int primary key);
        insert into north.t values (1); insert into south.t values (2)
    - contract: {tables: [{table: north.t, destTable: merged}, {table: south.t, destTable: merged}]}
    - fails: [merged]

- name: a partitioned source is copied once
  from: postgres mysql
  equal: [select * from t]
  steps:
    - source:
        postgres: |
          create table t (id int primary key, v int) partition by range (id);
          create table low partition of t for values from (minvalue) to (50); create table high partition of t default
        mysql: create table t (id int primary key, v int) partition by hash (id) partitions 3
    - source: insert into t select i, 0 from $series(100)
    - sync: [100, 0, 0]
    - source: update t set id = 500 where id = 1; update t set v = 1 where id = 2
    - sync: [1, 1, 1]

- name: a row moves between the destination's partitions
  to: postgres mysql
  steps:
    - source: create table t (id int primary key, region int not null); insert into t values (1, 1), (2, 2)
    - dest:
        postgres: |
          create table t (id int not null, region int not null) partition by list (region);
          create table one partition of t for values in (1); create table two partition of t for values in (2)
        mysql: create table t (id int not null, region int not null) partition by hash (region) partitions 2
    - sync: [2, 0, 0]
    - source: update t set region = 3 - region
    - sync: [0, 2, 0]

- name: a view with no key as the source
  contract: {table: totals}
  equal: [select * from totals]
  odbc: true
  steps:
    - source: |
        create table t (id int primary key, grp int); insert into t select i, i % 3 from $series(10);
        create view totals as select grp, count(*) as n, sum(id) as total from t group by grp
    - sync: [3, 0, 0]
    - source: delete from t where id = 1
    - sync: [1, 0, 1]

- name: a materialized view, an unlogged table and a dropped column
  from: postgres
  contract: {tables: [t, m]}
  equal: [select * from t, select * from m]
  steps:
    - source: |
        create unlogged table t (gone int, id int primary key, v int); insert into t values (0, 1, 1); alter table t drop gone;
        create materialized view m as select * from t
    - sync: [2, 0, 0]

- name: invisible columns are synced
  from: mysql
  equal: ["select id, hidden from t"]
  steps:
    - source: create table t (id int primary key, hidden int invisible); insert into t (id, hidden) values (1, 5)
    - sync: [1, 0, 0]
    - source: update t set hidden = 6
    - sync: [0, 1, 0]

- name: MyISAM and system-versioned tables as the source
  from: mysql
  mariadb: true
  steps:
    - source: |
        create table plain (id int primary key) engine = MyISAM; create table versioned (id int primary key, v int) with system versioning;
        insert into plain values (1); insert into versioned values (1, 1); update versioned set v = 2
    - sync: [2, 0, 0]
    - source: update versioned set v = 3
    - sync: [0, 1, 0]

- name: a destination that cannot roll back is refused
  to: mysql
  steps:
    - source: create table t (id int primary key); insert into t values (1)
    - dest: create table t (id int primary key) engine = MyISAM
    - fails: [MyISAM]

- name: STRICT and WITHOUT ROWID tables as the source
  from: sqlite
  steps:
    - source: &strict_table create table t (a text, b integer, r real, raw blob, primary key (a, b)) strict, without rowid
    - source: &strict_rows insert into t values ('x', 1, 0.5, $hex(00)), ('x', 2, null, null), ('y', 1, 2, $hex())
    - sync: [3, 0, 0]
    - source: &strict_edit update t set r = 7 where b = 2; delete from t where a = 'y'
    - sync: [0, 1, 1]
- name: STRICT and WITHOUT ROWID tables as the destination
  to: sqlite
  steps:
    - source: create table t (a varchar(5), b int, r decimal(4,1), raw $bytes, primary key (a, b))
    - dest: *strict_table
    - source: *strict_rows
    - sync: [3, 0, 0]
    - source: *strict_edit
    - sync: [0, 1, 1]

- name: ANY in a STRICT table keeps text as text
  from: sqlite
  to: same
  equal: ["select id, quote(v) from t"]
  steps:
    - source: create table t (id integer primary key, v any) strict; insert into t values (1, '007'), (2, 7), (3, 7.0)
    - sync: [3, 0, 0]

- name: many long text columns fit a row of MySQL
  from: postgres sqlite
  to: mysql
  steps:
    - source: |
        create table t (id int primary key, a varchar(9000), b varchar(9000), c varchar(9000), d varchar(100000), e text unique);
        create index by_a on t (a); insert into t values (1, $repeat('a', 9000), 'b', 'c', $repeat('é', 100000), 'e')
    - sync: [1, 0, 0]

- name: the destination has a column that nothing fills
  steps:
    - source: create table t (id int primary key); insert into t values (1)
    - dest: create table t (id int primary key, demanded int not null)
    - fails: [demanded]

- name: a failed first load leaves no table
  contract: {transform: {v: "case when id < 900 then v else (select o.v from t o) end"}, chunk: {size: 100}}
  from: postgres mysql
  steps:
    - source: create table t (id int primary key, v int); insert into t select i, i from $series(1000)
    - fails: [source]

- name: row security on the source hides no row in silence
  from: postgres
  steps:
    - both: create table t (id int primary key); insert into t values (1), (2)
    - source: alter table t enable row level security; create policy first_only on t using (id = 1)
    - sync_or_fail: [security]

- name: most rows of a table change, and then most go
  steps:
    - source: >-
        create table t (a int, b varchar(20), v int, primary key (a, b));
        insert into t select i % 7, 'row ' || i, i from $series(3000)
    - sync: [3000, 0, 0]
    - source: update t set v = -v where v > 500
    - sync: [0, 2500, 0]
    - source: delete from t where v < -1000
    - sync: [0, 0, 2000]
