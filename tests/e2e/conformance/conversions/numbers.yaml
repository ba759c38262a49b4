- {name: bigint into smallint, to: postgres mysql, odbc: true, source: bigint, dest: smallint, fit: "32767 | -32768", misfit: "32768 | -32769 | 4294967297"}
- {name: int into bigint, source: int, dest: bigint, fit: "2147483647 | -1"}
- {name: signed into unsigned, to: mysql, source: bigint, dest: int unsigned, fit: "0 | 4294967295", misfit: "-1 | 4294967296"}
- {name: unsigned into signed, from: mysql, to: postgres mysql, source: bigint unsigned, dest: bigint, fit: "9223372036854775807", misfit: "9223372036854775808 | 18446744073709551615"}
- {name: wide decimals into SQLite's numbers, from: postgres mysql, to: sqlite, source: "decimal(30,10)", dest: "decimal(30,10)", fit: "0.1 | 5 | 1234567.891", misfit: "12345678901234567890.0123456789 | 18446744073709551615"}
- {name: int into mediumint, to: mysql, source: int, dest: mediumint, fit: "8388607", misfit: "8388608"}
- {name: int into year, to: mysql, source: int, dest: year, fit: "1901 | 2155", misfit: "25 | 1900"}
- {name: int into boolean, to: postgres, source: smallint, dest: boolean, fit: "0 | 1", misfit: "2 | -1"}
- {name: boolean into int, source: boolean, dest: int, fit: "true | false"}
- {name: tinyint(1) into boolean, from: mysql, to: postgres, source: tinyint(1), dest: boolean, fit: "0 | 1", misfit: "2"}
- {name: bit into boolean, from: mysql, to: postgres, source: bit(1), dest: boolean, fit: "0 | 1", compare: {source: "select id, cargo + 0 from items", dest: "select * from items"}}
- {name: decimal into int, to: postgres mysql, source: "decimal(14,2)", dest: int, fit: "7.00 | -3", misfit: "7.01 | 0.5 | 2147483648"}
- {name: int into decimal, to: postgres mysql, source: bigint, dest: "decimal(6,2)", fit: "9999 | -9999", misfit: "10000"}
- {name: decimal into a smaller scale, to: postgres mysql, odbc: true, source: "decimal(12,4)", dest: "decimal(6,2)", fit: "1.5 | -9999.99 | 0", misfit: "0.0001 | 9999.995 | 10000"}
- {name: decimal into a greater scale, source: "decimal(6,1)", dest: "decimal(14,6)", fit: "1.5 | 100 | -0.1"}
- {name: numeric into decimal, from: postgres, to: postgres mysql, source: numeric, dest: "decimal(6,2)", fit: "1.50000 | 2", misfit: "1e-30 | 'Infinity'"}
- {name: NaN into decimal, from: postgres, to: mysql, source: "numeric(6,2)", dest: "decimal(6,2)", fit: "1", misfit: "'NaN'"}
- {name: double into int, to: postgres mysql, source: double precision, dest: bigint, fit: "3 | -1e15", misfit: "2.5 | 1e19"}
- {name: double into decimal, to: postgres mysql, source: double precision, dest: "decimal(8,2)", fit: "0.25 | 0.1 | 100", misfit: "0.125 | 0.30000000000000004 | 1e7"}
- {name: bigint into double, source: bigint, dest: double precision, fit: "9007199254740992 | -5", misfit: "9007199254740993 | 9223372036854775807"}
- {name: decimal into double, from: postgres mysql, source: "decimal(30,20)", dest: double precision, fit: "0.5 | 19.99", misfit: "0.12345678901234567891"}
- name: double into single
  to: postgres mysql
  odbc: true
  source: double precision
  dest: {postgres: real, mysql: float}
  fit: 0.25 | -1024
  misfit: 16777217 | 1e39 | 1e-50
- {name: double into a double with a scale, to: mysql, source: double precision, dest: "double(8,2)", fit: "0.25", misfit: "0.125"}
- {name: special floats into MySQL, from: postgres, to: mysql, source: float8, dest: double, fit: "1", misfit: "'NaN' | 'Infinity'"}
- {name: money takes only its own spelling, to: postgres, source: "varchar(20)", dest: money, fit: "'$1,234.50' | '-$0.01'", misfit: "'0.005'"}
- {name: numbers into text, source: bigint, dest: varchar(30), fit: "-9223372036854775807 | 0"}
- {name: text into int, to: postgres mysql, source: varchar(20), dest: int, fit: "'12' | '-3'", misfit: "'' | '12abc' | '1.5' | 'x'"}
- {name: anything in SQLite into int, from: sqlite, to: postgres mysql, source: integer, dest: bigint, fit: "1", misfit: "1.5 | '' | x'ff' | 1e30"}
- {name: text that SQLite would turn into a number, to: sqlite, source: varchar(30), dest: numeric, fit: "'word'", misfit: "'0.12345678901234567890123' | '99999999999999999999'"}
- {name: NULL into NOT NULL, odbc: true, source: int, dest: int not null default 5, fit: "1", misfit: "null | null"}
