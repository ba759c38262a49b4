-- A web shop for MariaDB, with the oddities that such a schema gathers over the years. All its data is made up.
-- Load it into an empty database. docs/migration.md moves it to PostgreSQL.
set names utf8mb4, sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00', default_storage_engine = InnoDB;
alter database character set utf8mb4 collate utf8mb4_unicode_ci;

create table countries (
  code char(2) primary key,
  name varchar(60) not null unique,
  vat decimal(4,2) not null default 0 check (vat between 0 and 50)
) character set latin1;

create table customers (
  id int unsigned auto_increment primary key,
  email varchar(190) not null unique comment 'The login, in any letter case',
  first_name varchar(60) not null,
  last_name varchar(60) not null,
  full_name varchar(121) as (concat(first_name, ' ', last_name)) virtual,
  password_hash binary(32) not null,
  born date not null default '0000-00-00',
  is_active tinyint(1) not null default 1,
  newsletters set('offers', 'news', 'recipes') not null default '',
  preferences json,
  default_address_id int unsigned,
  created_at datetime not null default current_timestamp,
  updated_at timestamp not null default current_timestamp on update current_timestamp,
  key (last_name(10), first_name(10))
) comment 'Everyone who has an account';

create table addresses (
  id int unsigned auto_increment primary key,
  customer_id int unsigned not null references customers (id) on delete cascade,
  street varchar(120) character set latin1 not null,
  postcode varchar(10) not null,
  country char(2) character set latin1 not null references countries (code)
);
alter table customers add foreign key (default_address_id) references addresses (id) on delete set null;

create table categories (
  id smallint unsigned auto_increment primary key,
  parent_id smallint unsigned references categories (id),
  name varchar(80) not null,
  position tinyint unsigned not null default 0,
  unique (parent_id, name)
);

create table suppliers (
  id mediumint unsigned auto_increment primary key,
  name varchar(100) not null unique,
  country char(2) not null references countries (code),
  partner_since year,
  opens time not null default '08:00:00',
  notes mediumtext
) character set latin1;

create table products (
  id int unsigned auto_increment primary key,
  sku varchar(32) not null unique,
  supplier_id mediumint unsigned references suppliers (id),
  name varchar(200) not null,
  description text,
  price decimal(10,2) unsigned not null comment 'Before tax',
  weight_kg float,
  status enum('draft', 'active', 'retired') not null default 'draft',
  is_fragile bit(1) not null default b'0',
  attributes json not null default '{}',
  updated_at timestamp(3) not null default current_timestamp(3) on update current_timestamp(3),
  constraint price_is_positive check (price > 0),
  fulltext search (name, description),
  key (description(40))
) comment 'What the shop sells';

create table product_categories (
  product_id int unsigned references products (id) on delete cascade,
  category_id smallint unsigned references categories (id),
  primary key (product_id, category_id)
);

create table product_images (
  id int unsigned auto_increment primary key,
  product_id int unsigned not null references products (id) on delete cascade,
  media_type varchar(30) character set ascii not null default 'image/png',
  image mediumblob not null
);

create table warehouses (
  id tinyint unsigned auto_increment primary key,
  name varchar(40) not null,
  latitude double not null,
  longitude double not null
);

create table stock (
  warehouse_id tinyint unsigned references warehouses (id),
  product_id int unsigned references products (id),
  on_hand int not null default 0,
  reserved int not null default 0,
  available int as (on_hand - reserved) stored,
  primary key (warehouse_id, product_id),
  constraint reserved_is_on_hand check (reserved >= 0 and reserved <= on_hand)
);

create table coupons (
  code varchar(20) primary key,
  percent tinyint unsigned not null check (percent <= 100),
  expires_at datetime not null default '0000-00-00 00:00:00' comment 'Zero means never'
);

create table orders (
  id bigint unsigned auto_increment primary key,
  customer_id int unsigned not null references customers (id),
  address_id int unsigned not null references addresses (id),
  coupon varchar(20) references coupons (code) on update cascade,
  status enum('new', 'paid', 'shipped', 'cancelled') not null default 'new',
  total decimal(12,2) not null,
  note varchar(255),
  placed_at datetime(6) not null default current_timestamp(6),
  updated_at timestamp not null default current_timestamp on update current_timestamp,
  key (status, placed_at)
) auto_increment 100001;

create table order_items (
  order_id bigint unsigned references orders (id) on delete cascade,
  line smallint unsigned,
  product_id int unsigned not null references products (id),
  quantity smallint unsigned not null default 1 check (quantity > 0),
  unit_price decimal(10,2) not null,
  amount decimal(12,2) as (quantity * unit_price) stored,
  primary key (order_id, line)
);

create table payments (
  id uuid primary key default uuid(),
  order_id bigint unsigned not null references orders (id),
  method enum('card', 'invoice', 'voucher') not null,
  amount decimal(12,2) not null,
  gateway_reply json,
  paid_at timestamp null
);

create table shipments (
  id int unsigned auto_increment primary key,
  order_id bigint unsigned not null references orders (id),
  warehouse_id tinyint unsigned not null references warehouses (id),
  tracking_number varchar(40) unique,
  shipped_on date not null default curdate()
);

create table returns (
  id int unsigned auto_increment primary key,
  order_id bigint unsigned not null,
  line smallint unsigned not null,
  reason tinytext,
  foreign key (order_id, line) references order_items (order_id, line)
);

create table reviews (
  id int unsigned auto_increment primary key,
  product_id int unsigned not null references products (id),
  customer_id int unsigned references customers (id) on delete set null,
  stars tinyint not null check (stars in (1, 2, 3, 4, 5)),
  body text not null,
  unique (product_id, customer_id),
  fulltext (body)
);

create table sessions (
  token binary(16) primary key,
  customer_id int unsigned references customers (id) on delete cascade,
  cart blob,
  seen_at timestamp not null default current_timestamp
);

create table settings (
  `key` varchar(100) primary key,
  `value` longtext,
  `group` varchar(30) not null default 'general'
);

create table page_views (
  viewed_at datetime not null,
  path varchar(255) not null,
  customer_id int unsigned,
  key (viewed_at)
) comment 'A log with no key, in which rows may repeat';

create view revenue_by_day as
  select date(placed_at) as day, count(*) as orders, sum(total) as revenue
  from orders where status <> 'cancelled' group by date(placed_at);

-- seq_1_to_N is MariaDB's table of the numbers from 1 to N.
insert into countries values ('AT', 'Österreich', 20), ('ES', 'España', 21), ('FR', 'France', 20);
insert into customers (email, first_name, last_name, password_hash, born, is_active, newsletters, preferences)
  select concat('Customer', seq, '@example.com'), elt(1 + seq % 4, 'Zoë', 'José', '明', 'Ada'), concat('O''Name', seq),
         unhex(sha2(seq, 256)), if(seq % 5, '1960-01-01' + interval seq * 7 day, '0000-00-00'), seq % 9 > 0, seq % 8,
         if(seq % 3, json_object('language', 'de', 'sizes', json_array(seq % 50, 42)), null)
  from seq_1_to_2000;
insert into addresses
  select id, id, concat('Große Straße ', id), lpad(id, 5, '0'), elt(1 + id % 3, 'AT', 'ES', 'FR') from customers;
update customers set default_address_id = id;
insert into categories (id, parent_id, name)
  values (1, null, 'Drinks'), (2, 1, 'Tea'), (3, 1, 'Coffee'), (4, 2, 'Green tea'), (5, null, 'Cups');
insert into suppliers (name, country, partner_since, notes)
  values ('Müller & Söhne', 'AT', 1998, 'Invoices in €.'), ('Cafés Ibáñez', 'ES', 2015, null);
insert into products (sku, supplier_id, name, description, price, weight_kg, status, is_fragile, attributes)
  select concat('SKU-', seq), 1 + seq % 2, concat('Blend no. ', seq, ' ☕'), repeat('Mild and nutty. ', 1 + seq % 40),
         1.99 + seq % 60, seq / 1000, 1 + seq % 3, seq % 7 = 0, json_object('roast', seq % 5)
  from seq_1_to_500;
insert into product_categories select id, 2 + id % 4 from products;
insert into product_images (product_id, image)
  select id, concat(x'89504e470d0a1a0a00', repeat(unhex(md5(id)), 200)) from products where id <= 100;
insert into warehouses values (1, 'Wien', 48.2082, 16.3738), (2, 'Zaragoza', 41.6488, -0.8891);
insert into stock (warehouse_id, product_id, on_hand, reserved)
  select w.id, p.id, 10 + p.id % 90, p.id % 10 from warehouses w, products p;
insert into coupons values ('WELCOME', 10, default), ('Spring26', 15, '2026-06-01');
insert into orders (id, customer_id, address_id, coupon, status, total, note, placed_at)
  select 100000 + seq, 1 + seq % 2000, 1 + seq % 2000, elt(1 + seq % 50, 'WELCOME', 'Spring26'), 1 + seq % 4, 0,
         if(seq % 40, null, 'A gift 🎁'), '2026-01-01' + interval seq * 47 minute
  from seq_1_to_10000;
insert into order_items (order_id, line, product_id, quantity, unit_price)
  select o.id, seq, p.id, seq, p.price from orders o join seq_1_to_3 join products p on p.id = 1 + o.id * seq % 500;
update orders set total = (select sum(amount) from order_items where order_id = orders.id);
insert into payments (order_id, method, amount, gateway_reply, paid_at)
  select id, 1 + id % 3, total, '{"approved": true}', placed_at from orders where status in ('paid', 'shipped');
insert into shipments (order_id, warehouse_id, tracking_number, shipped_on)
  select id, 1 + id % 2, concat('TRK', id), date(placed_at) from orders where status = 'shipped';
insert into returns (order_id, line, reason) select order_id, 1, 'Arrived broken' from shipments where id % 50 = 0;
insert into reviews (product_id, customer_id, stars, body)
  select 1 + seq % 500, seq, 1 + seq % 5, 'Smooth,\nand "not" bitter 👍' from seq_1_to_1500;
insert into sessions (token, customer_id, cart) select unhex(md5(seq)), seq, x'00ff00' from seq_1_to_200;
insert into settings (`key`, `value`) values ('shop.name', 'Bean & Leaf'), ('export.path', 'C:\\exports'), ('motd', '');
insert into page_views
  select '2026-12-01' + interval seq div 4 minute, concat('/products/', seq div 2 % 500), null from seq_1_to_20000;
