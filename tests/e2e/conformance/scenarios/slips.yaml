- name: the narrowest pattern decides, and masks add up
  to: same
  contract: {tables: [{table: "*", mask: {who: hash}}, {table: "audit_*", mode: append}]}
  equal: [select id from people]
  steps:
    - source: |
        create table people (id int primary key, who $text); create table audit_1 (id int primary key, who $text);
        insert into people values (1, 'Clearname'), (2, 'b'); insert into audit_1 values (1, 'Clearname'), (2, 'b')
    - hides: Clearname
    - source: delete from people where id = 2; delete from audit_1 where id = 2
    - sync: [0, 0, 1]

- name: patterns that disagree on a table are refused
  from: sqlite
  to: same
  contract: {tables: [{table: "audit_*", mode: append}, {table: "*_old", where: id > 1}]}
  steps:
    - source: create table audit_old (id int primary key)
    - fails: [audit_old, mode]
    - contract: {tables: [{table: "*", mode: upsert}, {table: "audit_*", where: id > 1}]}
    - fails: [audit_old, mode]

- name: an excluded name must be a table on one side
  from: sqlite
  to: same
  contract: {exclude: [secret]}
  equal: [select * from people]
  steps:
    - source: create table people (id int primary key); create table secrets (id int primary key)
    - fails: [exclude, secret]
    - dest: create table local_notes (id int)
    - contract: {exclude: [secrets, local_notes, "tmp_*"]}
    - sync

- name: a first sync does not delete most of a table unasked, and a later one may
  to: same
  steps:
    - both: create table people (id int primary key)
    - source: insert into people select i from $series(1200)
    - dest: insert into people select i from $series(2500)
    - fails: [1300, 2500, maxDeletes, swapped]
    - contract: {maxDeletes: 1300}
    - sync: [0, 0, 1300]
    - contract: {maxDeletes: null}
    - source: delete from people where id > 100
    - sync: [0, 0, 1100]

- name: a table that leaves its pattern fails the run until that is settled
  to: same
  odbc: true
  equal: [select * from people]
  steps:
    - source: create table people (id int primary key); create table pets (id int primary key)
    - dest: create table local_notes (id int)
    - sync
    - source: drop table pets
    - fails: [pets, exclude]
    - fails: [pets]
    - contract: {exclude: [pets]}
    - sync

- name: a column that leaves the source fails the run until that is settled
  to: same
  odbc: true
  steps:
    - source: create table people (id int primary key, fax int, pager int); insert into people values (1, 2, 3)
    - sync
    - source: alter table people drop column fax
    - fails: [fax, excludeColumns]
    - contract: {excludeColumns: [fax]}
    - sync: [0, 0, 0]
    - source: alter table people rename column pager to phone
    - fails: [pager]
    - dest: alter table people rename column pager to phone
    - sync: [0, 0, 0]

- name: a column that the destination brought itself outlasts a drop, but not a rename
  to: same
  steps:
    - both: create table people (id int primary key, fax int, pager int); insert into people values (1, 2, 3)
    - sync
    - source: alter table people drop column fax
    - reports: [fax]
    - source: alter table people rename column pager to phone
    - fails: [pager]

- name: a cursor starts over for a destination that was restored
  contract: {cursor: at, cursorOverlap: 0}
  odbc: true
  steps:
    - source: |
        create table t (id int primary key, v int, at date);
        insert into t values (1, 0, '2020-01-01'), (2, 0, '2020-02-01'), (3, 0, '2020-03-01'), (4, 0, '2020-04-01')
    - sync
    - dest: delete from t where id > 1
    - sync: [3, 0, 0]
    - dest: update t set v = 1 where id > 1
    - sync: [0, 3, 0]

- name: a row dated ahead blinds no cursor
  to: same
  contract: {tables: [{table: by_time, cursor: at}, {table: by_number, cursor: at}]}
  steps:
    - source: |
        create table by_time (id int primary key, at $timestamp); create table by_number (id int primary key, at bigint);
        insert into by_time values (1, '2020-01-01 00:00:00');
        insert into by_number select i, 1700000000 + i from $series(3000); insert into by_number values (0, 4100000000)
    - source:
        postgres: insert into by_time values (2, now() at time zone 'utc' - interval '3 hours')
        mysql: insert into by_time values (2, utc_timestamp() - interval 3 hour)
        sqlite: insert into by_time values (2, datetime('now', '-3 hours'))
    - sync
    - source: insert into by_number values (3001, 1700003001)
    # The application's clock is eight hours behind UTC.
    - source:
        postgres: insert into by_time values (3, now() at time zone 'utc' - interval '8 hours')
        mysql: insert into by_time values (3, utc_timestamp() - interval 8 hour)
        sqlite: insert into by_time values (3, datetime('now', '-8 hours'))
    - sync: [2, 0, 0]

- name: a filter on a column that does not arrive as it is needs destWhere
  to: same
  contract: {table: people, where: "mail like '%@firm.example'", mask: {mail: email}}
  equal: [select id from people]
  steps:
    - source: create table people (id int primary key, mail varchar(40)); insert into people values (1, 'a@firm.example'), (2, 'b@firm.example')
    - fails: [mail, masked, destWhere]
    - contract: {mask: null, transform: {mail: upper(mail)}}
    - fails: [mail, transformed]
    - contract: {destWhere: ""}
    - sync
    - source: delete from people where id = 2
    - sync: [0, 0, 1]

- name: a run that could not delete does not make the first mirror a later one
  from: sqlite
  to: same
  contract: {mode: upsert}
  equal: [select * from people where id = 1]
  steps:
    - both: create table people (id int primary key); insert into people values (1)
    - dest: insert into people select i + 1 from $series(2000)
    - sync
    - contract: {mode: mirror, where: id < 2}
    - sync
    - contract: {where: null}
    - fails: [2000, maxDeletes]

- name: a column that is added again is filled beyond the cursor
  to: same
  contract: {cursor: at}
  steps:
    - source: |
        create table visits (id int primary key, at $timestamp, n int);
        insert into visits values (1, '2020-01-01 00:00:00', 1), (2, '2021-01-01 00:00:00', 2)
    - sync
    - sync
    - dest: alter table visits drop column n
    - sync: [0, 2, 0]

- name: an inheriting table that leaves the source fails the run until that is settled
  from: postgres
  to: same
  contract: {table: events}
  steps:
    - both: create table events (id int primary key); create table old_events () inherits (events); insert into old_events values (1)
    - sync
    - source: alter table old_events rename to past_events
    - fails: [old_events, no longer shows]
    - dest: alter table old_events rename to past_events
    - sync: [0, 0, 0]

- name: a table that has become a partition fails the run until its copy is gone
  from: postgres
  to: sqlite
  equal: [select * from events]
  steps:
    - source: create table events (id int) partition by list (id); create table late (id int); insert into late values (1)
    - sync
    - source: alter table events attach partition late default
    - fails: [late, partition]
    - dest: drop table late
    - sync: [1, 0, 0]

- name: a filter that means something else in the destination needs destWhere
  from: mysql
  to: postgres sqlite
  contract: {where: "state = 'open'"}
  steps:
    - source: create table tickets (id int primary key, state varchar(9) collate utf8mb4_general_ci); insert into tickets values (1, 'Open')
    - fails: [where, 1 of, destWhere]
    - source: update tickets set state = 'open'
    - sync
    - source: insert into tickets values (2, 'OPEN')
    - fails: [where, destWhere]
    - contract: {destWhere: ""}
    - sync: [1, 0, 0]

- name: an excluded partition of the destination's is not emptied
  from: sqlite
  to: postgres
  contract: {exclude: ["*_old"]}
  steps:
    - source: create table visits (id int primary key); insert into visits values (20)
    - dest: |
        create table visits (id int primary key) partition by range (id); create table visits_new partition of visits default;
        create table visits_old partition of visits for values from (0) to (10); insert into visits values (1)
    - fails: [visits_old, partition]

- name: rows in an inheriting table that only the destination has are not doubled
  to: postgres
  equal: [select * from events]
  steps:
    - source: create table events (id int primary key); insert into events values (1)
    - dest: create table events (id int primary key); create table events_1 () inherits (events); insert into events_1 values (1), (2)
    - fails: [events_1, duplicated]
    - contract: {destWhere: ""}
    - sync: [0, 0, 1]

- name: an excluded table does not come back under another name
  from: sqlite
  to: same
  contract: {exclude: [secrets]}
  equal: [select * from people]
  steps:
    - both: create table people (id int primary key); create table secrets (id int primary key)
    - sync
    - source: alter table secrets rename to logins
    - fails: [logins, exclude]

- name: a table's own entry does not become a mirror by leaving out its pattern's mode
  from: sqlite
  to: same
  contract: {tables: [{table: "*", mode: upsert}, {table: people, columns: [id]}]}
  steps:
    - both: create table people (id int primary key); insert into people values (1)
    - dest: insert into people values (2)
    - fails: [people, mode]
    - contract: {tables: [{table: "*", mode: upsert}, {table: people, mode: mirror}]}
    - sync: [0, 0, 1]
