- name: a key that refers to one partition orders the writes, and a new table does not get it
  from: postgres
  to: same
  equal: [select * from zone, select * from address]
  steps:
    - source: &zones |
        create table zone (id int primary key) partition by range (id);
        create table zone_1 partition of zone for values from (0) to (10);
        create table address (id int primary key, zone int references zone_1)
    - dest: *zones
    - source: insert into zone values (1); insert into address values (1, 1)
    - sync: [2, 0, 0]
    - source: delete from address; delete from zone; insert into zone values (2); insert into address values (2, 2)
    - sync: [2, 0, 2]

- name: a key of one partition does not bind the rows of the others in a new table
  from: postgres
  to: same
  equal: [select * from film, select * from loan]
  steps:
    - source: |
        create table film (id int primary key); insert into film values (1);
        create table loan (id int primary key, film int) partition by range (id);
        create table loan_1 partition of loan for values from (0) to (10); alter table loan_1 add foreign key (film) references film;
        create table loan_2 partition of loan default; insert into loan values (1, 1)
    - sync: [2, 0, 0]
    - source: insert into loan values (20, 7)
    - sync: [1, 0, 0]

- name: a cascade into a partition outside the contract is refused
  from: postgres
  to: same
  contract: {table: film}
  steps:
    - both: create table film (id int primary key); insert into film values (1), (2)
    - dest: |
        create table loan (id int, film int) partition by range (id); create table loan_1 partition of loan default;
        alter table loan_1 add foreign key (film) references film on delete cascade; insert into loan values (1, 2)
    - source: delete from film where id = 2
    - fails: [loan]

- name: a trigger that empties another synced table is found
  from: postgres
  to: same
  steps:
    - both: create table a (id int primary key); create table b (id int primary key); insert into b values (1)
    - dest: |
        create function wipe() returns trigger language plpgsql security definer as 'begin truncate b; return null; end';
        create trigger wipe after insert on a execute function wipe()
    - source: insert into a values (1)
    - fails: [b]

- name: rows move between partitions
  from: postgres
  to: same
  contract: {table: t, idColumns: [id]}
  equal: [select * from t]
  steps:
    - both: |
        create table t (id int, zone int) partition by list (zone); create table t1 partition of t for values in (1);
        create table t2 partition of t default; insert into t values (1, 1), (2, 2), (3, 1)
    - source: update t set zone = 3 - zone where id < 3
    - sync: [0, 2, 0]

- name: a child that only the destination has keeps its rows, with a key or without
  from: postgres
  to: same
  equal: [select * from only keyed, select * from only loose]
  steps:
    - both: |
        create table keyed (id int primary key, v int); create table loose (id int, v int);
        insert into keyed values (1, 1), (2, 2); insert into loose table keyed
    - dest: |
        create table keyed_old () inherits (keyed); create table loose_old () inherits (loose);
        insert into keyed_old table keyed; insert into loose_old table loose
    - source: delete from keyed where id = 1; delete from loose where id = 1; update keyed set v = 3
    - sync: [0, 1, 2]
    - finds: {"select count(*) from (table keyed_old union all table loose_old) x where id = v": [[4]]}

- name: rows exchange values under a unique expression and a partial unique index
  from: postgres
  to: same
  steps:
    - both: |
        create table t (id int primary key, gone date, mail text not null, nick text not null);
        create unique index on t (lower(mail)) where gone is null; create unique index on t (nick) where gone is null;
        insert into t values (1, null, 'a', 'x'), (2, null, 'b', 'y'), (3, null, 'c', 'z'), (4, '2020-01-01', 'c', 'z')
    - source: |
        delete from t;
        insert into t values (1, null, 'B', 'y'), (2, null, 'A', 'x'), (4, null, 'c', 'z'), (3, '2020-01-01', 'c', 'z')
    - sync: [0, 4, 0]

- name: large objects are not left behind
  from: postgres
  contract: {table: t}
  equal: [select id from t]
  steps:
    - source: |
        create domain blob as oid; create table t (id int primary key, scan blob, plain oid);
        insert into t values (1, lo_from_bytea(70000, 'abc'), 5); grant select on large object 70000 to public
    - fails: [scan, lo_get]
    - contract: {from: "select id, array[scan::oid] as scans from t"}
    - fails: [scans, large objects]
    - contract: {from: null, transform: {scan: lo_get(scan)}}
    - sync: [1, 0, 0]

- name: a type of the same name and another definition does not round
  from: postgres
  to: same
  contract: {table: t}
  equal: ["select id, v::text from t"]
  steps:
    - source: |
        create domain exact as numeric(9,3); create type pair as (a exact, b int); create table t (id int primary key, v pair[]);
        insert into t values (1, array[row(1.125, 1)::pair])
    - dest: create domain exact as numeric(9,1); create type pair as (a exact, b int)
    - fails: [column v, pair]
    - dest: create table t (id int primary key)
    - fails: [column v, pair]
    - dest: alter table t add v pair[]
    - fails: [t.v, "1.125"]

- name: tables with unlike columns and collations are changed in one run
  from: postgres
  to: same
  steps:
    - both: |
        create domain sure as int not null check (value > 0);
        create table a (id int primary key, v text); create table b (v text collate "C" primary key, id sure, more char(3)[]);
        create table c (id numeric(5,1), v text collate "POSIX");
        insert into a values (1, 'a'), (2, 'b'); insert into b values ('a', 1, '{x}'), ('b', 2, null); insert into c table a
    - source: |
        delete from a where id = 1; delete from b where id = 1; delete from c where id = 1;
        update a set v = 'x'; update b set id = 3, more = '{y}'
    - sync: [0, 2, 3]
