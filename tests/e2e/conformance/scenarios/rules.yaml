- name: names are restyled and columns renamed, in keys and indexes too
  contract: {names: snake, rename: {Qty: amount}}
  equal: []
  steps:
    - source: |
        create table "SalesOrder" ("OrderID" int primary key, "HTTPCode" int, constraint "OneCode" unique ("HTTPCode"));
        create table "OrderLine" ("LineId" int primary key, "OrderID" int, "Qty" int, foreign key ("OrderID") references "SalesOrder" ("OrderID"));
        insert into "SalesOrder" values (1, 200), (2, 404); insert into "OrderLine" values (7, 1, 3), (8, 2, 4)
    - sync: [4, 0, 0]
    - source: update "OrderLine" set "Qty" = 5 where "LineId" = 7; delete from "OrderLine" where "LineId" = 8
    - sync: [0, 1, 1]
    - finds: {"select line_id, order_id, amount from order_line": [[7, 1, 5]]}
    - refuses: insert into sales_order (order_id, http_code) values (3, 200)

- name: two columns may exchange their names
  contract: {rename: {a: b, b: a}}
  equal: []
  steps:
    - both: create table t (id int primary key, a int, b int)
    - source: insert into t values (1, 10, 20)
    - sync: [1, 0, 0]
    - finds: {"select a, b from t": [[20, 10]]}
    - contract: {where: a > 5}
    - fails: [renamed, destWhere]

- name: names that collide are refused
  contract: {names: snake}
  steps:
    - source: create table t (id int primary key, "UnitPrice" int, unit_price int)
    - fails: [UnitPrice, unit_price, rename]

- name: a rule for a column that is not there is refused
  contract: {columnTypes: {prize: text}}
  steps:
    - source: create table t (id int primary key, price int)
    - fails: [columnTypes, prize]

- name: a new name does not leave the old column behind
  equal: []
  steps:
    - source: create table t (id int primary key, phone varchar(9)); insert into t values (1, '555')
    - sync
    - contract: {rename: {phone: mobile}, mask: {phone: hash}}
    - fails: [phone, mobile, stale]

- name: a renamed column that the source loses is noticed
  contract: {rename: {phone: mobile}}
  equal: []
  steps:
    - source: create table t (id int primary key, v int, phone varchar(9)); insert into t values (1, 1, '555')
    - sync
    - source: alter table t drop column phone
    - contract: {rename: null}
    - fails: [phone]

- name: a name that is too long is cut
  from: sqlite
  to: postgres mysql
  equal: []
  steps:
    - source: |
        create table t (id int primary key, a int, b int, the_answer_to_a_question_that_is_so_long_that_it_fills_all_sixty_four_bytes int);
        create unique index an_index_whose_name_is_so_long_that_only_its_very_end_tells_it_from_another_a on t (a);
        create unique index an_index_whose_name_is_so_long_that_only_its_very_end_tells_it_from_another_b on t (b);
        insert into t values (1, 1, 1, 9)
    - sync: [1, 0, 0]
    - refuses: insert into t (id, a, b) values (2, 1, 2)
    - refuses: insert into t (id, a, b) values (2, 2, 1)

- name: MySQL's types become PostgreSQL's own
  from: mysql
  to: postgres
  contract: {types: {tinyint(1): boolean, bigint unsigned: bigint, enum: enum, set: array, INTEGER: bigint}, zeroDates: nullify}
  equal: []
  steps:
    - source: |
        create table t (id bigint unsigned auto_increment primary key, active tinyint(1) not null default 1, level tinyint, n int,
          size enum('s', 'it''s') not null default 's', tags set('a', 'b c', 'null', 'q"') default 'a,b c', seen date not null default '0000-00-00');
        insert into t (size, tags, seen) values ('it''s', 'b c,null,q"', '2020-00-01'), ('s', '', '2020-01-02')
    - sync: [2, 0, 0]
    - dest: insert into t (level) values (5)
    - finds:
        "select id, size::text, array_to_string(tags, '|'), seen::text from t where active":
          [[1, "it's", 'b c|null|q"', null], [2, s, "", "2020-01-02"], [3, s, "a|b c", null]]
        "select distinct pg_typeof(id)::text, pg_typeof(level)::text, pg_typeof(n)::text, pg_typeof(size)::text from t":
          [[bigint, smallint, bigint, t_size]]
    - refuses: insert into t (size) values ('xl')
    - source: alter table t modify size enum('s', 'it''s', 'xl') not null; update t set size = 'xl' where id = 2
    - sync: [0, 1, 1]
    - source: update t set active = 7
    - fails: [active, "7"]

- name: PostgreSQL's enum becomes MySQL's
  from: postgres
  to: mysql
  contract: {types: {enum: enum, varchar: text, numeric: "decimal(8, 2)"}}
  steps:
    - source: |
        create type size as enum ('s', 'it''s'); create table t (id int primary key, s size, v varchar(5), n numeric);
        insert into t values (1, 'it''s', 'a', 1.5)
    - sync
    - refuses: insert into t (id, s) values (2, 'xl')
    - source: update t set n = 1.555
    - fails: ["1.555", "decimal(8,2)"]

- name: a column's type reaches the other end of its foreign key
  to: postgres mysql
  contract: {columnTypes: {team_no: bigint}}
  steps:
    - source: |
        create table team (team_no int primary key); create table member (id int primary key, team int, foreign key (team) references team (team_no));
        insert into team values (1); insert into member values (1, 1)
    - sync
    - refuses: insert into member values (2, 2)
    - dest: insert into team values (5000000000); insert into member values (2, 5000000000)

- name: an unknown type is refused by name
  to: postgres mysql
  contract: {columnTypes: {v: bigintt}}
  steps:
    - source: create table t (id int primary key, v int)
    - fails: [t.v, bigintt]

- name: zero dates become NULL within MySQL too
  from: mysql
  to: mysql
  contract: {zeroDates: nullify}
  equal: []
  steps:
    - source: create table t (id int primary key, at datetime not null); insert into t values (1, '0000-00-00 00:00:00'), (2, '2020-01-02 03:04:05')
    - sync: [2, 0, 0]
    - finds: {"select id from t where at is null": [[1]]}

- name: triggers are skipped, and fire again afterwards
  admin: true
  to: postgres sqlite
  contract: {table: t, triggers: skip}
  equal: [select * from t]
  steps:
    - both: create table t (id int primary key, v int); insert into t values (1, 1)
    - dest:
        postgres: |
          create function f() returns trigger language plpgsql as $$ begin new.v := 99; return new; end $$;
          create trigger g before update on t for each row execute function f()
        sqlite: create trigger g after update of id, v on t when new.v <> 99 begin update t set v = 99; end
    - source: update t set v = 2
    - sync: [0, 1, 0]
    - dest: update t set v = 3
    - finds: {select v from t: [[99]]}

- name: triggers that cannot be skipped are refused
  to: mysql
  contract: {table: t, triggers: skip}
  steps:
    - both: create table t (id int primary key, v int)
    - dest: create trigger g before insert on t for each row set new.v = 99
    - fails: [cannot be skipped]

- name: a counter passes the ids of deleted rows, also later
  steps:
    - source:
        postgres: create table t (id serial primary key, v int); grant select on t_id_seq to public
        mysql: create table t (id int auto_increment primary key, v int)
        sqlite: create table t (id integer primary key autoincrement, v int)
    - source: insert into t (v) values (1), (2), (3); delete from t where id > 1
    - sync
    - dest: insert into t (v) values (9)
    - finds: {select count(*) from t where id > 3: [[1]]}
    - dest: delete from t where v = 9
    - source: insert into t (v) values (4), (5), (6); delete from t where id > 1
    - sync: [0, 0, 0]
    - dest: insert into t (v) values (9)
    - finds: {select count(*) from t where id > 6: [[1]]}

- name: SQLite's own numbering and clock go on
  from: sqlite
  steps:
    - source: |
        create table t (id integer primary key, v int, made datetime not null default (STRFTIME('%Y-%m-%d %H:%M:%f', 'NOW')),
          seen datetime not null default (datetime('now')));
        insert into t (v, made, seen) values (1, '2020-01-02 03:04:05', '2020-01-02 03:04:05')
    - sync
    - dest: insert into t (v) values (2)
    - finds: {select id from t where v = 2 and made > '2021-01-01' and seen > '2021-01-01': [[2]]}

- name: an error that a migration caused names the ALTER
  from: postgres mysql
  to: postgres mysql
  steps:
    - source: create table t (id int primary key, v varchar(5) not null); insert into t values (1, 'a')
    - sync
    - source:
        postgres: alter table t alter v type varchar(50), alter v drop not null
        mysql: alter table t modify v varchar(50)
    - source: update t set v = 'longer than five'
    - fails: [ALTER TABLE, (50)]
    - source: update t set v = null
    - fails: [ALTER TABLE]

- name: an unsigned counter goes on counting
  from: mysql
  steps:
    - source: create table t (id bigint unsigned auto_increment primary key, v int); insert into t (v) values (1), (2)
    - sync
    - dest: insert into t (v) values (3)
    - finds: {select count(*) from t where v = 3 and id > 2: [[1]]}

- name: a foreign key that the source's rows break is left out
  from: sqlite
  to: postgres mysql
  steps:
    - source: |
        create table p (id int primary key); create table c (id int primary key, p int references p (id));
        insert into c values (1, 7)
    - reports: [foreign key]
    - source: insert into c values (2, 7)
    - sync: [1, 0, 0]

- name: a column that is added later gets its default and NOT NULL
  odbc: true
  steps:
    - source: create table t (id int primary key); insert into t values (1), (2)
    - sync
    - source: alter table t add status varchar(9) not null default 'new'; update t set status = 'old' where id = 2
    - sync: [0, 2, 0]
    - dest: insert into t (id) values (3)
    - finds: {select status from t where id = 3: [[new]]}
    - refuses: insert into t values (4, null)

- name: a column that is added later gets its keys, also to a table that is new
  to: postgres mysql
  admin: true
  steps:
    - source: create table t (id int primary key); insert into t values (1), (2)
    - sync
    - source:
        postgres mysql: |
          create table p (id int primary key); alter table t add up int; alter table t add foreign key (up) references p (id)
        sqlite: create table p (id int primary key); alter table t add up int references p (id)
    - source: |
        alter table t add code varchar(9) default 'x'; update t set code = null where id = 2; create unique index one_code on t (code);
        insert into p values (7); update t set up = 7
    - sync: [1, 2, 0]
    - refuses: insert into t (id, up, code) values (3, 8, 'y')
    - refuses: insert into t (id, up) values (3, 7)

- name: rows that are not the source's keep an added column from NOT NULL
  to: postgres mysql
  contract: {mode: upsert}
  equal: []
  steps:
    - source: create table t (id int primary key); insert into t values (1), (2)
    - sync
    - source: delete from t where id = 2; alter table t add status varchar(9) not null default 'new'
    - reports: [NOT NULL of status]
    - dest: insert into t (id) values (3)
    - finds: {"select id, status from t": [[1, new], [2, null], [3, new]]}

- name: no ALTER is suggested that would round the destination's rows
  to: postgres mysql
  from: postgres mysql
  steps:
    - source: create table t (id int primary key, v decimal(12, 2)); insert into t values (1, 12345.5)
    - dest: create table t (id int primary key, v decimal(6, 4))
    - fails: [Give the column a type that holds it]

- name: a mask and a new name do not leave unmasked values in the old column
  equal: []
  steps:
    - source: create table t (id int primary key, email varchar(60)); insert into t values (1, 'secret')
    - sync
    - dest: alter table t add hidden varchar(60)
    - contract: {rename: {email: hidden}, mask: {email: hash}}
    - fails: [email, unmasked]
    - dest: update t set email = null
    - sync: [0, 1, 0]

- name: an enum takes no name of another type or table
  from: mysql
  to: postgres
  admin: true
  contract: {types: {enum: enum}}
  equal: []
  steps:
    - source: |
        create table a_b (id int primary key, c enum('x', 'y')); create table a (id int primary key, b_c enum('q', 'r'), b enum('n'), d enum('z'));
        insert into a_b values (1, 'y'); insert into a values (1, 'r', 'n', 'z')
    - dest: create type a_d as enum ('other')
    - sync: [2, 0, 0]
    - refuses: insert into a (id, b_c) values (2, 'x')
    - refuses: insert into a (id, d) values (2, 'other')
