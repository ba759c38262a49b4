- name: a mask follows foreign keys, also through a table that is not synced
  contract: {tables: [{table: people, mask: {mail: email}}, orders, parcels]}
  equal: [select id from orders, select count(*) from orders o join people p on p.mail = o.buyer]
  steps:
    - source: |
        create table people (mail varchar(60) primary key);
        create table orders (id int primary key, buyer varchar(60), foreign key (buyer) references people (mail));
        create table members (mail varchar(60) primary key, foreign key (mail) references people (mail));
        create table parcels (id int primary key, receiver varchar(60), foreign key (receiver) references members (mail));
        insert into people values ('ann@plain.example'); insert into members select * from people;
        insert into orders select 1, mail from people; insert into parcels select 1, mail from people
    - hides: plain.example
    - reports: [orders, buyer, people.mail]

- name: a mask covers generated columns, unless they are kept
  odbc: true
  contract: {table: people, mask: {phone: hash, initial: keep}}
  equal: ["select id, initial, twice from people"]
  steps:
    - source: |
        create table people (id int primary key, n int, phone varchar(20),
          digits varchar(20) generated always as (replace(phone, '-', '')) stored,
          size int generated always as (length(phone) + 7654000) stored,
          initial varchar(9) generated always as (substr(phone, 1, 1)) stored,
          twice int generated always as (2 * n) stored);
        insert into people (id, n, phone) values (1, 4, '555-867-5309')
    - hides: "5558675309"
    - hides: "7654012"
    - sync

- name: a table that inherits a column inherits its mask
  from: postgres
  contract: {tables: ["*", {table: people, mask: {mail: email}}]}
  equal: [select id from staff]
  steps:
    - source: |
        create table people (id int primary key, mail text); create table staff () inherits (people);
        insert into staff values (1, 'ann@plain.example')
    - hides: plain.example
    - sync

- name: a masked cursor stays out of the store
  to: same
  contract: {table: people, cursor: serial, cursorOverlap: 0, mask: {serial: hash}}
  equal: [select id from people]
  steps:
    - source: create table people (id int primary key, serial bigint); insert into people select i, 987650000 + i from $series(1500)
    - hides: "98765"
    - source: insert into people values (0, 987659999)
    - sync: [1, 0, 0]

- name: an entry's mask must be in its own table
  from: sqlite
  to: same
  contract: {tables: [{table: people, mask: {mail: email}}, staff]}
  steps:
    - source: create table people (id int primary key, address text); create table staff (id int primary key, mail text)
    - fails: [people, mail]

- name: a new column or table waits for the contract's decision
  to: same
  contract: {mask: {mail: email}}
  equal: [select id from people]
  steps:
    - source: create table people (id int primary key, mail varchar(60)); insert into people values (1, 'a')
    - sync
    - both: alter table people add passport varchar(20)
    - source: update people set passport = 'P1'
    - fails: [passport, keep]
    - contract: {mask: {mail: email, passport: keep}}
    - sync: [0, 1, 0]
    - finds: {select passport from people: [[P1]]}
    - source: create table cards (id int primary key); insert into cards values (4111)
    - fails: [cards]
    - contract: {tables: ["*", cards]}
    - sync: [1, 0, 0]

- name: an excluded column does not come back under another name
  from: sqlite
  to: same
  contract: {excludeColumns: [password]}
  equal: [select id from people]
  steps:
    - source: create table people (id int primary key, password text); create table staff (id int primary key, password text)
    - sync
    - source: alter table people rename password to secret
    - fails: [secret]

- name: a new mask is not called done over rows that the mode keeps
  to: same
  contract: {table: people, mode: upsert}
  equal: [select id from people where id = 1]
  steps:
    - source: create table people (id int primary key, mail varchar(60)); insert into people values (1, 'a@plain.example'), (2, 'b@plain.example')
    - sync
    - source: delete from people where id = 2
    - contract: {mask: {mail: email}}
    - fails: [mail, unmasked values]
    - contract: {mode: append}
    - fails: [mail, unmasked values]
    - contract: {mode: mirror}
    - hides: plain.example
    - contract: {mode: append}
    - sync: [0, 0, 0]

- name: a new mask is not called done over rows outside the filter, unless they are the destination's own
  to: same
  contract: {table: people, where: id < 2, mask: {mail: {value: nobody}}}
  equal: [select id from people where id = 1]
  steps:
    - both: create table people (id int primary key, mail varchar(60)); insert into people values (1, 'a'), (2, 'b')
    - dest: insert into people values (3, 'tester')
    - fails: [mail, unmasked values]
    - dest: delete from people where id = 2
    - fails: [mail, unmasked values]
    - dest: delete from people where id = 1
    - sync: [1, 0, 0]

- name: a mask that a foreign key brings spreads through inheritance, both ways
  from: postgres
  contract: {tables: [{table: people, mask: {mail: hash}}, orders, "old_*", visits]}
  equal: [select id from old_orders, select id from visits]
  steps:
    - source: |
        create table people (mail text primary key); insert into people values ('ann@plain.example');
        create table orders (id int primary key, buyer text references people); create table old_orders () inherits (orders);
        create table visits (id int primary key, who text);
        create table member_visits (foreign key (who) references people) inherits (visits);
        insert into old_orders select 1, mail from people; insert into member_visits select 1, mail from people
    - hides: plain.example
    - sync

- name: a masked child does not leave its values clear in the parent unasked
  to: same
  contract: {tables: [people, {table: orders, mask: {buyer: hash}}]}
  equal: [select * from people]
  steps:
    - source: |
        create table people (mail varchar(60) primary key);
        create table orders (id int primary key, buyer varchar(60), foreign key (buyer) references people (mail))
    - fails: [orders.buyer, people.mail, keep]
    - contract: {mask: {mail: keep}}
    - sync

- name: a masked column that is no longer synced does not stay clear
  from: sqlite
  equal: [select id from people]
  steps:
    - source: create table people (id int primary key, mail varchar(60)); insert into people values (1, 'a')
    - sync
    - contract: {mask: {mail: hash}, excludeColumns: [mail]}
    - fails: [mail, unmasked values]
    - dest: update people set mail = null
    - sync

- name: a new mask is not called done over old versions of rows
  from: mysql
  to: same
  mariadb: true
  admin: true
  equal: [select id from people]
  steps:
    - both: create table people (id int primary key, mail varchar(60)) with system versioning; insert into people values (1, 'a')
    - contract: {mask: {mail: hash}}
    - fails: [mail, DELETE HISTORY]
    - dest: delete from people; delete history from people
    - sync: [1, 0, 0]

- name: the mask of an excluded table still covers those that refer to it
  to: same
  contract: {tables: ["*", {table: "peo*", mask: {mail: hash}}], exclude: [people]}
  equal: [select id from orders]
  steps:
    - source: |
        create table people (mail varchar(60) primary key); insert into people values ('ann@plain.example');
        create table people_2 (mail varchar(60) primary key);
        create table orders (id int primary key, buyer varchar(60), foreign key (buyer) references people (mail));
        insert into orders select 1, mail from people
    - hides: plain.example
    - sync

- name: a filter whose subquery reads a masked column needs destWhere
  from: sqlite
  to: same
  contract: {tables: [{table: people, mask: {mail: hash}}, {table: orders, where: "buyer in (select id from people where mail like 'a%')"}]}
  steps:
    - source: create table people (id int primary key, mail text); create table orders (id int primary key, buyer int)
    - fails: [orders, people.mail, destWhere]

- name: a mask that is added takes the cursor's value out of the store
  from: sqlite
  to: same
  contract: {table: people, cursor: serial}
  equal: [select id from people]
  steps:
    - source: create table people (id int primary key, serial text); insert into people select i, 'plain' || (1000 + i) from $series(1500)
    - sync
    - contract: {mask: {serial: hash}}
    - sync
    - hides: plain

- name: a second copy of a masked table is masked too
  from: sqlite
  to: same
  contract: {tables: [{table: people, mask: {mail: hash}}, {table: people, destTable: people_2}]}
  equal: [{source: select id from people, dest: select id from people_2}]
  steps:
    - source: create table people (id int primary key, mail text); insert into people values (1, 'ann@plain.example')
    - hides: plain.example
    - sync

- name: a clear value does not pass for a hash by its looks
  from: sqlite
  to: same
  contract: {mode: append}
  steps:
    - source: create table people (id int primary key, name text); insert into people values (1, 'wilhelminabright')
    - sync
    - contract: {mask: {name: hash}}
    - fails: [name, unmasked values]
