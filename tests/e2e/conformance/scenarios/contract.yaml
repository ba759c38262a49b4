- name: each mode writes only its own kinds of change
  contract: {mode: append}
  equal: []
  odbc: true
  steps:
    - both: create table t (id int primary key, v int); insert into t select i, 0 from $series(6)
    - source: delete from t where id = 1; update t set v = 1 where id in (2, 3); insert into t select 6 + i, 0 from $series(3)
    - diff: [3, 0, 0]
    - contract: {mode: upsert}
    - diff: [3, 2, 0]
    - contract: {mode: mirror}
    - diff: [3, 2, 1]
    - contract: {mode: append}
    - sync: [3, 0, 0]
    - contract: {mode: upsert}
    - sync: [0, 2, 0]
    - finds: {"select count(*), sum(v) from t": [[9, 2]]}

- name: rows enter and leave a filter that ends in a comment
  contract: {where: "live = 1 or note like '%keep?%' -- the rest is archived"}
  equal: []
  odbc: true
  steps:
    - both: create table t (id int primary key, live int, note varchar(9))
    - source: insert into t values (1, 1, 'enters'), (2, 0, 'leaves'), (3, null, 'keep?'), (4, 0, 'never')
    - dest: insert into t values (1, 0, 'old'), (2, 1, 'old'), (5, 0, 'own'), (6, null, null)
    - sync
    - finds: {"select id, note from t": [[1, enters], [3, "keep?"], [5, own], [6, null]]}

- name: append does not overwrite a row outside the filter
  contract: {where: live = 1, mode: append}
  equal: []
  steps:
    - both: create table t (id int primary key, live int)
    - source: insert into t values (1, 1), (2, 1)
    - dest: insert into t values (1, 0)
    - sync: [1, 0, 0]
    - finds: {select * from t: [[1, 0], [2, 1]]}

- name: a filter that matches nothing counts as an empty source
  contract: {where: id > 5}
  equal: [select * from t where id > 5]
  steps:
    - both: create table t (id int primary key); insert into t values (1)
    - sync: [0, 0, 0]
    - dest: insert into t values (6)
    - fails: [allowEmptySource]
    - contract: {allowEmptySource: true}
    - sync: [0, 0, 1]

- name: a filter cannot write to the source
  from: postgres sqlite
  steps:
    - source: create table t (id int primary key); insert into t values (1)
    - contract: {where: "1 = 1); delete from t; select (1"}
    - fails: [source]
    - contract: {where: null}
    - sync: [1, 0, 0]

- name: patterns, exclusions and keys for one table
  contract: {mode: upsert, tables: ["log_?", {table: main, destTable: renamed, mode: mirror, excludeColumns: [secret]}], exclude: ["*_x"]}
  equal: [select * from log_a, {source: select id from main, dest: select * from renamed}]
  odbc: true
  steps:
    - source: |
        create table log_a (id int primary key); create table log_x (id int primary key); create table log_ab (id int primary key);
        create table main (id int primary key, secret int); insert into log_a values (1); insert into main values (1, 1), (2, 2)
    - sync: [3, 0, 0]
    - source: delete from main where id = 2
    - sync: [0, 0, 1]
    - refuses: select * from log_x
    - refuses: select * from log_ab
    - refuses: select secret from renamed

- name: a join as the source
  contract: {table: report, idColumns: [id], from: "select o.id, c.name, o.total * 2 as doubled from orders o join customers c on c.id = o.customer order by 2;"}
  equal: [{source: "select o.id, name, total * 2 from orders o join customers c on c.id = customer", dest: select * from report}]
  odbc: true
  steps:
    - source: |
        create table customers (id int primary key, name varchar(9)); create table orders (id int primary key, customer int, total decimal(8,2));
        insert into customers values (1, 'a'), (2, 'b'); insert into orders select i, i % 2 + 1, i + 0.25 from $series(6)
    - sync: [6, 0, 0]
    - source: update customers set name = 'B' where id = 2
    - sync: [0, 3, 0]

- name: a query with a WITH, a filter and no key
  contract: {table: report, from: "with few as (select v from t) select v from few", where: v > 0}
  equal: [{source: select v from t where v > 0, dest: select v from report}]
  steps:
    - source: create table t (id int primary key, v int); insert into t select i, i % 3 from $series(9)
    - sync: [6, 0, 0]
    - source: delete from t where id = 1
    - sync: [0, 0, 1]

- name: a transform changes a column's type, length and key
  contract: {transform: {id: id + 100, word: "replace(word, 'a', 'long')", n: "case when n > 1 then 'many' end"}, chunk: {size: 1}}
  equal: []
  odbc: true
  steps:
    - source: create table t (id int primary key, word varchar(2), n int not null); insert into t values (1, 'aa', 1), (2, 'b', 2)
    - sync: [2, 0, 0]
    - source: update t set n = 3
    - sync: [0, 1, 0]
    - finds: {select * from t: [[101, longlong, many], [102, b, many]]}

- name: a transform rounds what would not fit
  to: postgres mysql
  equal: []
  steps:
    - source: create table t (id int primary key, price decimal(8,3)); insert into t values (1, 1.256)
    - dest: create table t (id int primary key, price decimal(8,2))
    - fails: [price]
    - contract: {transform: {price: "round(price, 2)"}}
    - sync: [1, 0, 0]
    - finds: {select price from t: [[1.26]]}

- name: names that the table lacks are refused
  steps:
    - source: create table t (id int primary key, v int); insert into t values (1, 1)
    - contract: {mask: {mistyped: hash}}
    - fails: [mistyped]
    - contract: {mask: null, excludeColumns: [mistyped]}
    - fails: [mistyped]
    - contract: {excludeColumns: null, transform: {mistyped: "1"}}
    - fails: [mistyped]
    - contract: {transform: null, cursor: mistyped}
    - fails: [mistyped]
    - contract: {cursor: null, partition: {columns: [mistyped]}}
    - fails: [mistyped]
    - contract: {partition: null, where: mistyped = 1}
    - fails: [mistyped]

- name: masks hide every clear value, also from diff and the store
  contract: {mask: {name: hash, email: email, phone: null, city: {value: "N'importe"}}}
  equal: [select id from t]
  odbc: true
  steps:
    - source: |
        create table t (id int primary key, name varchar(12), email varchar(24) unique, phone varchar(12) not null, city varchar(12));
        insert into t values (1, 'Quixote', 'Quixote@example.org', 'Quixote', 'Quixote'), (2, null, null, '', null), (3, 'Quixote', 'b@example.org', '', '')
    - hides: Quixote
    - source: update t set name = 'Quixote II' where id = 3
    - hides: Quixote
    - source: update t set phone = 'other', city = 'other'
    - sync: [0, 0, 0]
    - finds:
        select count(distinct name), count(distinct email), count(phone) from t: [[2, 2, 0]]
        select city from t where id = 1 and email like '%_@_%._%': [["N'importe"]]

- name: clear values already in the destination are replaced, and not shown
  contract: {mask: {name: hash}}
  equal: [select id from t]
  steps:
    - both: create table t (id int primary key, name varchar(80)); insert into t values (1, 'Quixote')
    - dest: insert into t values (2, 'Quixote')
    - hides: Quixote

- name: masked keys still join
  contract: {tables: [{table: people, mask: {login: hash}}, {table: visits, mask: {who: hash}}], chunk: {size: 5}}
  equal: []
  steps:
    - source: |
        create table people (login varchar(64) primary key, v int); create table visits (id int primary key, who varchar(80));
        insert into people select 'Quixote' || i, i from $series(20); insert into visits select v, login from people
    - hides: Quixote
    - source: update people set v = 0 where v = 1; delete from people where v = 2
    - sync: [0, 1, 1]
    - finds: {select count(*) from people join visits on who = login: [[19]]}

- name: a time as the cursor
  contract: {cursor: changed}
  equal: [select * from t where id > 1]
  odbc: true
  steps:
    - source: |
        create table t (id int primary key, v int, changed $timestamp);
        insert into t values (1, 0, '2020-01-01 00:00:00'), (2, 0, '2020-01-01 00:00:00'), (3, 0, '2025-01-01 00:00:00'), (4, 0, null)
    - sync: [4, 0, 0]
    - source: |
        delete from t where id = 1; update t set v = 1, changed = '2025-01-01 00:00:00' where id = 2;
        update t set v = 1 where id = 3; insert into t values (5, 0, '2025-06-01 00:00:00')
    - sync: [1, 2, 0]
    - finds: {select id from t where id = 1: [[1]]}

- name: a cursor keeps a number that commits late
  from: postgres mysql
  contract: {cursor: id}
  steps:
    - source: create table t (id int primary key); insert into t select i from $series(50)
    - sync
    - begin: insert into t values (51)
    - source: insert into t values (52), (53)
    - sync: [2, 0, 0]
    - commit
    - sync: [1, 0, 0]

- name: a cursor does not move past a failed run, and starts over for a new table
  contract: {cursor: changed}
  steps:
    - source: create table t (id int primary key, v int, changed date); insert into t values (1, 1, '2020-01-01')
    - dest: create table t (id int primary key, v int not null, changed date)
    - sync
    - source: insert into t values (2, null, '2021-01-01'), (3, 1, '2025-01-01')
    - fails: [v]
    - source: update t set v = 2 where id = 2
    - diff: [2, 0, 0]
    - sync: [2, 0, 0]
    - dest: drop table t
    - sync: [3, 0, 0]
    - dest: delete from t
    - sync: [3, 0, 0]

- name: one Transferable for each partition
  contract: {partition: {columns: [region, day]}}
  odbc: true
  steps:
    - source: |
        create table t (id int primary key, region varchar(9), day date);
        insert into t values (1, 'eu', '2025-01-01'), (2, 'eu', '2025-01-02'), (3, null, '2025-01-01'), (4, 'a''\', null), (5, 'eu', '2025-01-01')
    - items: 4
    - items: 4
    - source: delete from t where id in (2, 4); update t set region = 'EU' where id = 5
    - sync

- name: maxDeletes allows its limit and no more, for each table
  contract: {tables: [{table: t, maxDeletes: 25%}, {table: u, maxDeletes: 0}]}
  odbc: true
  steps:
    - both: create table t (id int primary key); create table u (id int primary key); insert into t select i from $series(8); insert into u values (1)
    - source: delete from t where id < 3; insert into u values (2)
    - sync: [1, 0, 2]
    - source: delete from t where id < 5
    - fails: [maxDeletes]
    - source: insert into t values (3); delete from u where id = 1
    - fails: [maxDeletes]

- name: new columns and tables are added and filled
  odbc: true
  steps:
    - both: create table t (id int primary key, own int); insert into t values (1, 1), (2, 2)
    - source: alter table t add extra varchar(9); update t set extra = 'x' where id = 1; create table u (id int primary key); insert into u values (1)
    - diff: [1, 1, 0]
    - contract: {schemaChanges: fail, tables: [t]}
    - fails: [extra]
    - contract: {tables: [u]}
    - fails: [schemaChanges]
    - contract: {schemaChanges: add, tables: [t, u]}
    - sync: [1, 1, 0]

- name: a failed run adds no column
  steps:
    - source: create table t (id int primary key, v int, extra int); insert into t values (1, -1, 1)
    - dest: create table t (id int primary key, v int check (v > 0)); insert into t values (1, 1)
    - fails: [dest]

- name: an enum of the source gains a label
  from: postgres mysql
  steps:
    - source: {postgres: "create type kind as enum ('a'); create table t (id int primary key, k kind)", mysql: "create table t (id int primary key, k enum('a'))"}
    - source: insert into t values (1, 'a')
    - sync
    - source: {postgres: "alter type kind add value 'added'", mysql: "alter table t modify k enum('a', 'added')"}
    - source: insert into t values (31337, 'added')
    - sync_or_fail: [added, 31337]
