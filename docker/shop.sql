create table products (id int primary key, name varchar(80) not null, price decimal(8, 2) not null);
create table sales (id bigint primary key, product int not null references products (id), sold_at datetime not null);

insert into products select seq, concat('Product ', seq), seq * 1.25 from seq_1_to_100;
insert into sales select seq, 1 + seq % 100, '2027-01-01' + interval seq minute from seq_1_to_20000;
