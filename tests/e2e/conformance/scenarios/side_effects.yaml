- name: a cascade out of the contract fails the run, unless it is allowed
  to: same
  odbc: true
  contract: {table: shelves}
  equal: [select * from shelves]
  steps:
    - both: create table shelves (id int primary key); insert into shelves values (1), (2), (3)
    - dest: |
        create table labels (id int primary key, shelf int, foreign key (shelf) references shelves (id) on delete cascade);
        insert into labels values (10, 1), (20, 2)
    - source: delete from shelves where id = 3
    - sync: [0, 0, 1]
    - source: delete from shelves where id = 2
    - fails: [labels, "cascades: allow"]
    - contract: {cascades: allow}
    - sync: [0, 0, 1]
    - finds: {select id from labels: [[10]]}

- name: a cascade does not null rows outside the filter
  to: same
  contract: {tables: [shelves, {table: books, where: "id < 100"}]}
  equal: [select * from shelves, select * from books where id < 100]
  steps:
    - both: |
        create table shelves (id int primary key); insert into shelves values (1), (2), (3);
        create table books (id int primary key, shelf int, foreign key (shelf) references shelves (id) on delete set null);
        insert into books values (1, 1), (2, 3), (3, 3)
    - dest: insert into books values (500, 2)
    - source: delete from books where id = 2; update books set shelf = null where id = 3; delete from shelves where id = 3
    - sync: [0, 1, 2]
    - source: delete from shelves where id = 2
    - fails: [books, 1 row]

- name: a cascade does not delete what upsert keeps
  to: same
  contract: {tables: [shelves, {table: books, mode: upsert}]}
  equal: [select * from shelves]
  steps:
    - both: |
        create table shelves (id int primary key); insert into shelves values (1), (2);
        create table books (id int primary key, shelf int, foreign key (shelf) references shelves (id) on delete cascade);
        insert into books values (1, 1), (2, 2)
    - source: delete from books where id = 2; delete from shelves where id = 2
    - fails: [books]
    - contract: {cascades: allow}
    - sync: [0, 0, 1]
    - finds: {select id from books: [[1]]}

- name: no foreign key is created that the modes would break
  contract: {tables: [shelves, {table: books, mode: append}]}
  equal: [select * from shelves]
  steps:
    - source: |
        create table shelves (id int primary key); insert into shelves values (1), (2);
        create table books (id int primary key, shelf int, foreign key (shelf) references shelves (id) on delete cascade);
        insert into books values (1, 1), (2, 2)
    - reports: [modes]
    - source: delete from books where id = 2; delete from shelves where id = 2
    - sync: [0, 0, 1]
    - finds: {select id from books: [[1], [2]]}

- name: an allowed cascade that leaves the contract and comes back still fails
  to: same
  contract: {tables: [shelves, pages], cascades: allow}
  equal: [select * from shelves, select * from pages]
  steps:
    - both: create table shelves (id int primary key); insert into shelves values (1), (2)
    - source: create table pages (id int primary key, book int); insert into pages values (1, 20)
    - dest: |
        create table books (id int primary key, shelf int, foreign key (shelf) references shelves (id) on delete cascade);
        create table pages (id int primary key, book int, foreign key (book) references books (id) on delete cascade);
        insert into books values (20, 2)
    - sync: [1, 0, 0]
    - source: delete from shelves where id = 2
    - fails: [pages]

- name: an exchange of unique values does not null the rows that follow them
  to: same
  contract: {table: shelves}
  equal: [select * from shelves]
  steps:
    - both: create table shelves (id int primary key, code varchar(20) unique); insert into shelves values (1, 'a'), (2, 'b')
    - dest: |
        create table labels (id int primary key, code varchar(20), foreign key (code) references shelves (code) on update cascade);
        insert into labels values (10, 'a'), (20, 'b')
    - source: delete from shelves; insert into shelves values (1, 'b'), (2, 'a')
    - fails: [labels]
    - contract: {cascades: allow}
    - sync: [0, 2, 0]
    - finds: {select * from labels: [[10, b], [20, a]]}

- name: an update that leaves the referenced column alone sets off nothing
  to: same
  contract: {table: shelves}
  equal: [select * from shelves]
  steps:
    - both: |
        create table shelves (id int primary key, code int unique, place int unique);
        insert into shelves values (1, 1, 1), (2, 2, 2)
    - dest: |
        create table labels (id int primary key, code int, foreign key (code) references shelves (code) on update cascade);
        insert into labels values (10, 1)
    - source: update shelves set place = 7 where id = 1; update shelves set code = 9 where id = 2
    - sync: [0, 2, 0]

- name: a trigger may write to the destination's own tables and columns, but not to synced ones
  to: same
  odbc: true
  contract: {tables: [loans, totals]}
  equal: [select * from loans, "select id, n from totals"]
  steps:
    - both: create table loans (id int primary key); create table totals (id int primary key, n int); insert into totals values (1, 0)
    - dest: alter table totals add seen int; create table journal (loan int)
    - dest:
        postgres: |
          create function note() returns trigger language plpgsql as $$ begin
            insert into journal values (new.id); update totals set seen = new.id, n = n + new.id / 100; return null; end $$;
          create trigger note after insert on loans for each row execute function note()
        mysql sqlite: |
          create trigger note after insert on loans for each row begin
            insert into journal values (new.id); update totals set seen = new.id, n = n + (new.id >= 100); end
    - source: insert into loans values (1)
    - sync: [1, 0, 0]
    - source: insert into loans values (2)
    - sync: [1, 0, 0]
    - finds: {select * from journal: [[1], [2]], select seen from totals: [[2]]}
    - source: insert into loans values (100)
    - fails: [totals.n]

- name: a key with a generated part keeps the destination's own columns
  from: postgres
  to: same
  equal: ["select id, day, month, amount from sales"]
  steps:
    - both: |
        create table sales (id int, day int, month int generated always as (day / 31) stored, amount int, primary key (id, month));
        insert into sales (id, day, amount) values (1, 40, 5)
    - dest: alter table sales add remark text; update sales set remark = 'checked'
    - source: update sales set day = 41, amount = 6; insert into sales (id, day, amount) values (2, 1, 1)
    - sync: [1, 1, 0]
    - finds: {select remark from sales where id = 1: [[checked]]}

- name: the destination's key stands in where the source has none
  equal: ["select id, amount from sales"]
  steps:
    - source: create table sales (id int, amount int); insert into sales values (1, 5)
    - dest: create table sales (id int primary key, amount int, remark $text); insert into sales values (1, 4, 'checked')
    - sync: [0, 1, 0]
    - finds: {select remark from sales: [[checked]]}

- name: rows exchange values under a unique key on a generated column
  to: same
  equal: ["select id, name from people"]
  steps:
    - both: |
        create table people (id int primary key, name varchar(20), folded varchar(20) generated always as (lower(name)) stored, unique (folded));
        insert into people (id, name) values (1, 'Ann'), (2, 'Bob')
    - source: delete from people; insert into people (id, name) values (1, 'BOB'), (2, 'ANN')
    - sync: [0, 2, 0]

- name: rows exchange values under an index that takes NULLs for equal
  from: postgres sqlite
  to: same
  steps:
    - both: |
        create table people (id int primary key, name text); create unique index people_name on people (coalesce(name, ''));
        insert into people values (1, 'Ann'), (2, 'Bob')
    - source: delete from people; insert into people values (1, 'Bob'), (2, 'Ann')
    - sync: [0, 2, 0]

- name: each row of an inheritance tree is copied once
  from: postgres
  equal: [{source: select * from only events, dest: select * from events}, select * from clicks]
  steps:
    - source: |
        create table events (id int primary key); create table clicks (x int) inherits (events);
        create table secrets () inherits (events);
        insert into events values (1); insert into clicks values (2, 0); insert into secrets values (3)
    - contract: {exclude: [secrets]}
    - sync: [2, 0, 0]

- name: a parent that is named alone brings its children's rows, and spares the destination's own child
  from: postgres
  to: same
  contract: {table: events}
  equal: [{source: select * from events, dest: select * from events where id <> 9}]
  steps:
    - both: create table events (id int primary key, n int); create table clicks () inherits (events); insert into clicks values (2, 0)
    - dest: create table local_events () inherits (events); insert into local_events values (9, 9)
    - source: insert into events values (1, 1); update clicks set n = 5
    - sync: [1, 1, 0]
    - finds: {select * from local_events: [[9, 9]], select * from clicks: [[2, 5]]}

- name: a rule for a partition is not bypassed through its parent
  from: postgres
  to: sqlite
  contract: {exclude: [visits_old]}
  steps:
    - source: |
        create table visits (id int primary key, ip text) partition by range (id);
        create table visits_old partition of visits for values from (0) to (10)
    - fails: [visits_old, partition]
    - contract: {exclude: null, tables: ["*", {table: visits_old, mask: {ip: hash}}]}
    - fails: [visits_old, partition]

- name: a column that only the destination generates must come out as in the source
  odbc: true
  steps:
    - source: create table prices (id int primary key, net int, gross int); insert into prices values (1, 10, 20)
    - dest: create table prices (id int primary key, net int, gross int generated always as (2 * net) stored)
    - sync: [1, 0, 0]
    - source: update prices set net = 11, gross = 22
    - sync: [0, 1, 0]
    - source: update prices set gross = 99
    - fails: [prices.gross, 99]

- name: a child whose parent has a new key is not lost to a cascade
  from: postgres mysql
  to: same
  steps:
    - both: |
        create table shelves (id int primary key, code int not null unique); insert into shelves values (1, 7);
        create table books (id int primary key, code int, foreign key (code) references shelves (code) on delete cascade);
        insert into books values (1, 7)
    - source: update shelves set id = 2
    - fails: [books, "idColumns: [code]"]
    - contract: {tables: [books, {table: shelves, idColumns: [code]}]}
    - sync: [0, 1, 0]

- name: a cascade from an inheriting table in scope fails the run
  from: postgres
  to: same
  contract: {table: events}
  steps:
    - both: |
        create table events (id int primary key); create table clicks (primary key (id)) inherits (events);
        insert into clicks values (1), (2)
    - dest: create table remarks (click int references clicks on delete cascade); insert into remarks values (1)
    - source: delete from events where id = 1
    - fails: [remarks]

- name: a unique key that may hold NULLs keeps the destination's own columns while it holds none
  to: same
  equal: ["select code, amount from sales"]
  steps:
    - both: create table sales (code int unique, amount int); insert into sales values (1, 5)
    - dest: alter table sales add remark $text; update sales set remark = 'checked'
    - source: update sales set amount = 6
    - sync: [0, 1, 0]
    - finds: {select remark from sales: [[checked]]}
    - source: insert into sales values (null, 1), (null, 1)
    - sync: [2, 0, 0]

- name: a column that the clock would update does not cascade
  from: mysql
  to: same
  mariadb: true
  contract: {table: shelves}
  equal: ["select id, n from shelves"]
  steps:
    - source: create table shelves (id int primary key, n int); insert into shelves values (1, 2)
    - dest: |
        create table shelves (id int primary key, n int, at datetime on update current_timestamp, key (at));
        create table labels (at datetime, foreign key (at) references shelves (at) on update set null);
        insert into shelves values (1, 1, '2020-01-01'); insert into labels values ('2020-01-01')
    - sync: [0, 1, 0]
    - finds: {select count(at) from labels: [[1]]}

- name: the rows that a trigger updates elsewhere do not count as the run's
  to: mysql
  odbc: true
  contract: {table: t}
  equal: [select * from t]
  steps:
    - both: create table t (id int primary key, v int)
    - dest: |
        create table writes (n int); insert into writes values (0);
        create trigger a after insert on t for each row update writes set n = n + 1;
        create trigger b after update on t for each row update writes set n = n + 1;
        create trigger c after delete on t for each row update writes set n = n + 1
    - source: insert into t values (1, 1), (2, 2), (3, 3), (4, 4)
    - sync: [4, 0, 0]
    - source: update t set v = 0; delete from t where id > 2
    - sync: [0, 2, 2]
