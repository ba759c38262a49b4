- name: a table with system versioning is updated in place
  from: mysql
  to: same
  mariadb: true
  equal: ["select id, v from t"]
  steps:
    - both: |
        create table t (id int primary key, v int, born timestamp(6) as row start, died timestamp(6) as row end,
          period for system_time (born, died)) with system versioning;
        insert into t (id, v) values (1, 1), (2, 2)
    - dest: set system_versioning_alter_history = keep; alter table t add own int; update t set own = 7
    - source: update t set v = 5 where id = 2
    - sync: [0, 1, 0]
    - finds: {select own from t: [[7], [7]]}

- name: ON UPDATE leaves a key alone, also while rows exchange unique values
  from: mysql
  to: same
  steps:
    - both: |
        create table t (id int, at timestamp not null default now() on update now(), u int not null unique, primary key (id, at));
        insert into t values (1, '2021-03-04', 1), (2, '2021-03-05', 2)
    - source: update t set u = -u, at = at; update t set u = 3 + u, at = at
    - sync: [0, 2, 0]

- name: rows exchange values under a functional index
  from: mysql
  to: same
  mariadb: false
  steps:
    - both: create table t (id int primary key, é varchar(9), unique ((concat('x', é)))); insert into t values (1, 'a'), (2, 'b')
    - source: update t set é = null; update t set é = if(id = 1, 'b', 'a')
    - sync: [0, 2, 0]

- name: invisible columns are synced, and stay invisible
  from: mysql
  to: same
  equal: ["select * from t", "select id, hidden, at from t"]
  steps:
    - source: |
        create table t (id int primary key, hidden varchar(5) invisible, at timestamp null default now() on update now() invisible);
        insert into t (id, hidden, at) values (1, 'a', '2021-03-04')
    - sync: [1, 0, 0]
    - source: update t set hidden = 'b'
    - sync: [0, 1, 0]

- &unused_index
  name: the key's only index is ignored
  to: mysql
  mariadb: true
  contract: {table: t, idColumns: [id]}
  steps:
    - source: create table t (id int primary key, v int); insert into t values (1, 1), (2, 2)
    - dest: create table t (id int, v int, unique (id) ignored); insert into t values (1, 0), (3, 3)
    - sync: [1, 1, 1]
- <<: *unused_index
  name: one of the key's indexes is invisible
  mariadb: false
  steps:
    - source: create table t (id int primary key, v int); insert into t values (1, 1), (2, 2)
    - dest: create table t (id int primary key, v int, index (id, v) invisible); insert into t values (1, 0), (3, 3)
    - sync: [1, 1, 1]

- name: defaults and checks that name another column
  from: mysql
  to: same
  steps:
    - source: |
        create table t (id int primary key, a varchar(9), b varchar(20) default (concat(a, 'é')), e enum('x', 'y') default (a),
          n int, check (a <> 'ß'));
        insert into t values (1, 'x', 'b', 'y', 1), (2, 'y', 'b', 'y', 2)
    - sync
    - source: update t set b = 'c' where id = 1; delete from t where id = 2
    - sync: [0, 1, 1]
    - dest: insert into t (id, a) values (9, 'x')
    - finds: {select b from t where id = 9: [[xé]]}
    - refuses: insert into t (id, a, e) values (10, 'ß', 'x')

- name: the blank that an enum has for a wrong label
  from: mysql
  to: same
  equal: ["select id, e, e + 0 from t", "select * from bag"]
  steps:
    - source: |
        create table t (id int primary key, e enum('a', 'b') not null); create table bag (e enum('a'));
        insert ignore into t select i, if(i % 2, 'a', 'wrong') from $series(3000); insert ignore into bag values ('a'), (''), ('')
    - sync
    - source: update ignore t set e = '' where id < 4; delete from bag where e = '' limit 1
    - sync: [0, 2, 1]
    - source: alter table t modify e enum('a', 'b', 'c') not null; update ignore t set e = '' where id = 5
    - sync: [0, 1, 0]
    - source: update t set e = 'c' where id = 7; update ignore t set e = '' where id = 9
    - fails: [t, "'e'"]

- name: bytes that Unicode lacks, or has once for two spellings
  from: mysql
  to: same
  equal: ["select hex(k), hex(v), hex(w) from t", "select hex(v) from bag"]
  steps:
    - source: |
        create table t (k varchar(9) collate cp1251_bin primary key, v text charset cp1250, w varchar(4) charset cp932);
        insert into t select i, repeat('?', 40), 'a' from $series(4000);
        insert into t values (x'98', x'3f81', x'8790'), (x'3f', x'83', x'81e0'), (x'3f98', null, null);
        create table bag (v char(2) charset cp1251); insert into bag values (x'98'), (x'98'), ('?')
    - sync
    - source: update t set v = x'3f83', w = x'81e0' where hex(k) = '98'; delete from t where hex(k) = '3F98'; delete from bag limit 1
    - sync: [0, 1, 2]
    - dest: update t set v = '?' where k = '?'
    - sync: [0, 1, 0]

- name: bytes that Unicode lacks pass through a query
  from: mysql
  to: same
  contract: {table: t, idColumns: [id], from: "select id, concat(v, v) as v from u"}
  equal: [{source: "select hex(concat(v, v)) from u", dest: select hex(v) from t}]
  steps:
    - source: create table u (id int primary key, v varchar(4) charset cp1251); insert into u values (1, x'c098')
    - sync: [1, 0, 0]

- name: bytes that Unicode lacks fit no other character set
  from: mysql
  steps:
    - source: |
        create table t (id int primary key, cargo varchar(4) charset cp1251, w varchar(4) charset cp932);
        insert into t values (1, '?', x'8790')
    - dest: create table t (id int primary key, cargo varchar(4), w varchar(4))
    - sync: [1, 0, 0]
    - source: insert into t values (90210, x'3f98', null)
    - fails: [cargo, 90210]

- name: JSON keeps its decimals and doubles
  from: mysql
  to: same
  mariadb: false
  equal: ["select id, cast(j as char) from t"]
  steps:
    - source: |
        create table t (id int primary key, j json);
        insert into t values (1, json_object('a"b', json_array(1, json_object('', 7.50)), 'c', 0.000000000000000000001)),
          (2, cast(-12345678901234567890123456789.01 as json)), (3, json_array(0.9999999999999999e0, 1.2345678901234567e-30)),
          (4, json_array(10000000000000000.0, 1e16, 123456789012345678901234567890, 0.00, '1.50', date '2021-03-04'))
    - sync: [4, 0, 0]
    - source: update t set j = json_array(j, 2.500)
    - sync: [0, 4, 0]

- name: another engine's JSON keeps its doubles
  from: postgres
  to: mysql
  mariadb: false
  steps:
    - source: |
        create table t (id int primary key, json_body jsonb);
        insert into t values (1, '[0.9999999999999999, {"a": 985.6906946328695}, 1.2345678901234567e-30]')
    - sync: [1, 0, 0]

- name: some copies of a row go, and the others keep the destination's columns and children
  to: mysql
  contract: {table: t}
  steps:
    - source: create table t (v int); insert into t values (1), (1), (2)
    - dest: |
        create table t (own int auto_increment primary key, v int); insert into t values (1, 1), (2, 1), (3, 2), (4, 2), (5, 2);
        create table log (what varchar(9));
        create trigger gone after delete on t for each row insert into log values ('delete');
        create trigger came after insert on t for each row insert into log values ('insert')
    - sync: [0, 0, 2]
    - finds: {select what from log: [[delete], [delete]]}

- name: one of several rows that agree in every column goes alone
  to: mysql
  contract: {table: t}
  steps:
    - source: create table t (v int); insert into t values (1), (1)
    - dest: |
        create table t (v int); insert into t values (1), (1), (1), (2); create table log (v int);
        create trigger gone after delete on t for each row insert into log values (old.v)
    - sync: [0, 0, 2]
    - finds: {select v from log: [[1], [2]]}

- name: many sets of equal rows are thinned
  to: mysql
  equal: [select v from t]
  steps:
    - source: create table t (v int); insert into t select i from $series(150)
    - dest: create table t (v int, own int invisible); insert into t (v, own) select i % 151, 7 from $series(450)
    - sync: [0, 0, 300]
    - finds: {select count(own) from t: [[150]]}

- name: a trigger that writes another synced table
  to: mysql
  steps:
    - both: create table a (id int primary key, n int); create table b (id int primary key); insert into a select i, 0 from $series(9000)
    - dest: create trigger g after insert on b for each row update a set n = n + 1 where id = new.id
    - sync
    - source: insert into b values (7)
    - sync_or_fail: [a]

- name: a trigger that changes the written row
  to: mysql
  steps:
    - both: create table t (id int primary key, v varchar(9))
    - dest: create trigger g before insert on t for each row set new.v = upper(new.v)
    - source: insert into t values (90210, 'low')
    - fails: [v, 90210]

- name: a column with no default is not filled with a zero
  to: mysql
  steps:
    - source: create table t (id int primary key); insert into t values (1)
    - dest: create table t (id int primary key, own int not null)
    - fails: [own]
