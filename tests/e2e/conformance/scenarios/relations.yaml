- name: created tables keep unique keys, foreign keys and defaults
  steps:
    - source: |
        create table parent (id int primary key, code varchar(9) not null unique, a int, b int, unique (a, b));
        create table child (id int primary key, parent int, n int not null default 7, word varchar(9) default 'it''s', price decimal(5,2) default -1.5,
          flag boolean default true, at timestamp default current_timestamp, foreign key (parent) references parent (id) on delete cascade);
        insert into parent values (1, 'one', 1, 1); insert into child (id, parent) values (1, 1)
    - sync: [2, 0, 0]
    - refuses: insert into parent values (2, 'one', 2, 2)
    - refuses: insert into parent values (2, 'two', 1, 1)
    - refuses: insert into parent values (2, null, 2, 2)
    - refuses: insert into child (id, parent) values (2, 99)
    - dest: insert into child (id) values (3)
    - finds: {"select n, word, price, flag from child where id = 3 and at is not null": [[7, "it's", -1.5, true]]}
    - dest: {sqlite: pragma foreign_keys = on, postgres mysql sqlite: delete from parent}
    - finds: {select id from child: [[3]]}

- name: created tables keep their indexes, whose names may repeat
  from: mysql
  steps:
    - source: |
        create table a (id int primary key, v int, body text, unique key by_v (v), key b (body(10)));
        create table b (id int primary key, v int, unique key by_v (v)); insert into a values (1, 1, 'x'); insert into b values (1, 1)
    - sync
    - refuses: insert into a values (2, 1, 'y')
    - refuses: insert into b values (2, 1)

- name: a check on a transformed column is left out, and the others stay
  to: same
  contract: {transform: {n: "n - 1"}}
  equal: [select id from t]
  steps:
    - source: |
        create table t (id int primary key, n int, m int, constraint n_is_positive check (n > 0), check (m > 0));
        insert into t values (1, 2, 1)
    - reports: [n_is_positive]
    - source: update t set n = 1
    - sync: [0, 1, 0]
    - refuses: update t set m = 0

- name: a check that names its table is left out under another name
  from: sqlite
  to: same
  contract: {table: t, destTable: u}
  equal: [{source: select * from t, dest: select * from u}]
  steps:
    - source: |
        create table t (id int primary key, n int check (t.n > 0), word text default 'check (0)' check (word <> ')' -- why
        )); insert into t (id, n) values (1, 1)
    - reports: [t.n > 0]
    - refuses: update u set word = ')'

- name: a column that the server stamps on each update stays one, with or without a default
  from: mysql
  to: same
  steps:
    - source: |
        create table t (id int primary key, n int, a timestamp(3) null on update current_timestamp(3),
          b datetime not null default '2001-01-01 00:00:00' on update current_timestamp);
        insert into t (id, n) values (1, 0)
    - sync
    - dest: update t set n = 1; insert into t (id) values (2)
    - finds: {"select a is null, year(b) = 2001 from t order by id": [[0, 0], [1, 1]]}

- name: on the same engine expression indexes and defaults stay
  from: postgres sqlite
  to: same
  steps:
    - source: |
        create table t (id int primary key, word text, n int default (1 + 2)); create unique index folded on t (lower(word));
        insert into t values (1, 'Yes', 0)
    - sync
    - refuses: insert into t values (2, 'YES', 0)
    - dest: insert into t (id) values (3)
    - finds: {select n from t where id = 3: [[3]]}

- name: what another engine cannot say is reported
  from: postgres
  to: mysql sqlite
  equal: [select id from t]
  steps:
    - source: |
        create table t (id int primary key, backend int default pg_backend_pid(), words tsvector);
        create index by_words on t using gin (words); insert into t (id) values (1)
    - reports: [backend, by_words]

- name: a foreign key to a table that is not synced is left out
  contract: {table: child}
  equal: [select * from child]
  steps:
    - source: |
        create table parent (id int primary key); create table child (id int primary key, p int, foreign key (p) references parent (id));
        insert into parent values (1); insert into child values (1, 1)
    - reports: [parent]

- name: a created table goes on counting after the copied keys
  steps:
    - source:
        postgres: create table t (id bigserial primary key, v int)
        mysql: create table t (id bigint auto_increment primary key, v int)
        sqlite: create table t (id integer primary key autoincrement, v int)
    - source: insert into t values (0, 0), (-4, 0), (70, 0)
    - sync: [3, 0, 0]
    - source: insert into t values (500, 0)
    - sync: [1, 0, 0]
    - dest: insert into t (v) values (1)
    - finds: {select count(*) from t where id > 500: [[1]]}

- name: an identity outside the key is written, and no sequence goes back
  to: postgres
  steps:
    - source: create table t (id int primary key, ticket int not null); insert into t values (1, 40)
    - dest: create table t (id int generated by default as identity (start 900) primary key, ticket int generated always as identity)
    - sync: [1, 0, 0]
    - source: update t set ticket = 60
    - fails: [ticket, GENERATED BY DEFAULT]
    - dest: insert into t default values
    - finds: {select count(*) from t where id >= 900 and ticket > 40: [[1]]}

- name: generated columns in a created table
  steps:
    - source: create table t (id int primary key, a int, plus int generated always as (a + 1) stored, z int); insert into t (id, a, z) values (1, 1, 1)
    - sync: [1, 0, 0]
    - source: update t set a = 5
    - sync: [0, 1, 0]

- name: a virtual column fills a plain one, and a plain one leaves a generated one alone
  from: mysql sqlite
  steps:
    - source: create table t (id int primary key, twice int generated always as (id * 2) virtual, thrice int); insert into t (id, thrice) values (2, 6)
    - dest: create table t (id int primary key, twice int, thrice int generated always as (id * 3) stored)
    - sync: [1, 0, 0]

- name: a ring of rows in one table
  contract: {chunk: {size: 3}}
  steps:
    - both: create table t (id int primary key, next int, foreign key (next) references t (id))
    - source: insert into t select i, null from $series(10); update t set next = id % 10 + 1
    - sync: [10, 0, 0]
    - source: insert into t values (20, null); update t set next = null; delete from t where id < 20; update t set next = 20
    - sync: [1, 0, 10]

- &cycle
  name: two tables that refer to each other
  steps:
    - both: &tables
        postgres mysql: |
          create table team (id int primary key, boss int); create table person (id int primary key, team int not null, foreign key (team) references team (id));
          alter table team add foreign key (boss) references person (id)
        sqlite: create table team (id int primary key, boss int references person); create table person (id int primary key, team int not null references team)
    - source: &first insert into team values (1, null); insert into person values (1, 1); update team set boss = 1
    - sync: [2, 0, 0]
    - source: &second |
        update team set boss = null; delete from person; delete from team;
        insert into team values (2, null); insert into person values (2, 2); update team set boss = 2
    - sync: [2, 0, 2]
    - refuses: update team set boss = 77
- <<: *cycle
  name: two created tables that refer to each other
  steps: [source: *tables, source: *first, sync: [2, 0, 0], source: *second, sync: [2, 0, 2], refuses: update team set boss = 77]

- name: a new child of a table that exists, and a new parent row for it
  odbc: true
  steps:
    - both: create table parent (id int primary key); insert into parent values (1)
    - source: |
        create table child (id int primary key, p int, foreign key (p) references parent (id));
        insert into parent values (2); insert into child values (1, 2)
    - sync: [2, 0, 0]

- name: a child moves to a new parent that takes the old one's unique value
  steps:
    - both: |
        create table parent (id int primary key, code varchar(5) not null unique);
        create table child (id int primary key, p int not null, foreign key (p) references parent (id) on delete cascade);
        insert into parent values (1, 'a'); insert into child values (1, 1)
    - source: delete from child; delete from parent; insert into parent values (2, 'a'); insert into child values (1, 2)
    - sync: [1, 1, 1]

- name: cascades do not eat rows that stay
  odbc: true
  steps:
    - both: |
        create table parent (id int primary key);
        create table child (id int primary key, p int, foreign key (p) references parent (id) on delete cascade);
        insert into parent values (1), (2); insert into child values (1, 1), (2, 1)
    - source: update child set p = 2 where id = 1; delete from child where id = 2; delete from parent where id = 1
    - sync: [0, 1, 2]

- name: the destination's foreign keys are not broken
  contract: {table: t}
  steps:
    - source: create table t (id int primary key, kind int); insert into t values (1, 1), (2, 55)
    - dest: |
        create table kinds (id int primary key); insert into kinds values (1);
        create table t (id int primary key, kind int, foreign key (kind) references kinds (id));
        create table notes (t int, foreign key (t) references t (id))
    - fails: [foreign key]
    - source: delete from t where id = 2
    - dest: insert into t values (1, 1), (3, 1); insert into notes values (3)
    - fails: [foreign key]

- name: unique values rotate and shift, under a child that cascades
  contract: {table: t}
  odbc: true
  steps:
    - both: |
        create table t (id int primary key, place int not null unique, code varchar(2) not null, grp int not null, unique (grp, code));
        insert into t select i, i, '' || i, 1 from $series(30)
    - dest: create table notes (t int, foreign key (t) references t (id) on delete cascade); insert into notes select id from t
    - source: delete from t; insert into t select i, i + 1, '' || (i % 30 + 1), 1 from $series(30)
    - sync: [0, 30, 0]
    - finds: {select count(*) from notes: [[30]]}

- name: a real clash with a unique key is an error
  odbc: true
  steps:
    - source: create table t (id int primary key, email varchar(9)); insert into t values (1, 'twice'), (2, 'twice')
    - dest: create table t (id int primary key, email varchar(9) unique)
    - fails: [email]
    - dest: insert into t values (1, 'a'), (2, 'b')
    - fails: [email]

- name: a conflict clause in SQLite's schema drops no row
  to: sqlite
  steps:
    - source: create table t (id int primary key, email varchar(9)); insert into t values (1, 'twice'), (2, 'twice')
    - dest: create table t (id int primary key, email text unique on conflict replace)
    - fails: [email]

- name: the destination's views, indexes and triggers outlive a run that changes every row
  contract: {table: t}
  steps:
    - both: create table t (id int primary key, v int); insert into t select i, i from $series(3000)
    - dest: create view big as select id from t where v > 5999; create unique index own on t (v); create table log (id int)
    - dest:
        postgres: |
          create function log_it() returns trigger language plpgsql as 'begin insert into log values (new.id); return null; end';
          create trigger logged after update on t for each row execute function log_it()
        mysql sqlite: create trigger logged after update on t for each row begin insert into log values (new.id); end
    - source: update t set v = v + 3000
    - sync: [0, 3000, 0]
    - finds: {select * from big: [[3000]], select count(*) from log: [[3000]]}
    - refuses: insert into t values (0, 6000)

- name: an automatic timestamp keeps the source's value
  to: mysql
  odbc: true
  steps:
    - source: create table t (id int primary key, v int, touched $timestamp); insert into t values (1, 1, '2001-01-01 00:00:00'), (2, 2, null)
    - dest: create table t (id int primary key, v int, touched timestamp null default current_timestamp on update current_timestamp)
    - sync: [2, 0, 0]
    - source: update t set v = -v
    - sync: [0, 2, 0]

- name: an enum gains the source's new labels, in their order
  from: postgres
  to: same
  equal: ["select id, size::text from t"]
  steps:
    - source: create type size as enum ('small', 'large'); create table t (id int primary key, size size); insert into t values (1, 'large')
    - sync
    - source: alter type size add value 'medium' after 'small'
    - source: insert into t values (2, 'medium')
    - sync: [1, 0, 0]
    - finds: {"select id from t where size < 'large'": [[2]]}

- name: between PostgreSQL servers checks stay
  from: postgres
  to: same
  steps:
    - source: create table t (id int primary key, word text check (word <> 'no')); insert into t values (1, 'yes')
    - sync
    - refuses: insert into t values (2, 'no')
