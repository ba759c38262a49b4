- {name: text into varchar, to: postgres mysql, odbc: true, source: $text, dest: varchar(3), fit: "'abc' | '🦀🦀🦀' | 'a  ' | ''", misfit: "'abcd' | 'abc ' | 'éééé'"}
- {name: text into tinytext, to: mysql, source: $text, dest: tinytext, fit: "$repeat('é', 127)", misfit: "$repeat('é', 128) | $repeat(' ', 256)"}
- name: text into char
  to: postgres mysql
  source: varchar(9)
  dest: char(4)
  fit: "'ab' | '' | 'abcd'"
  misfit: "'abcde'"
  compare: select id, rtrim(cargo) from items
- {name: char into a longer char, from: postgres mysql, source: char(3), dest: char(6), fit: "'a' | 'abc'", compare: "select id, rtrim(cargo) from items"}
- {name: char into varchar, from: postgres mysql, source: char(3), dest: varchar(3), fit: "'a' | ''", compare: "select id, rtrim(cargo) from items"}
- {name: text into latin1, to: mysql, source: varchar(9), dest: varchar(9) charset latin1, fit: "'é€' | '?'", misfit: "'Ж' | 'ā'"}
- {name: text into utf8mb3, to: mysql, odbc: true, source: varchar(9), dest: varchar(9) charset utf8mb3, fit: "'東'", misfit: "'🦀' | '𝄞'"}
- {name: text into ascii, to: mysql, source: varchar(9), dest: varchar(9) charset ascii, fit: "'a'", misfit: "'é'"}
- {name: text into a MySQL enum, to: mysql, source: varchar(9), dest: "enum('red', 'blue', '7')", fit: "'red' | '7'", misfit: "'green' | 'RED' | '1' | 'red ' | ''"}
- {name: text into a set, to: mysql, source: varchar(9), dest: "set('a', 'b')", fit: "'a,b' | ''", misfit: "'c' | 'A' | '3'"}
- name: text into a PostgreSQL enum
  to: postgres
  setup: {postgres: "create type colour as enum ('red', 'blue')"}
  source: varchar(9)
  dest: colour
  fit: "'red' | 'blue'"
  misfit: "'green' | 'RED'"
- name: text into a domain
  to: postgres
  setup: {postgres: "create domain code as varchar(3) check (value <> 'bad')"}
  source: varchar(9)
  dest: code
  fit: "'abc'"
  misfit: "'abc  ' | 'bad'"
- {name: text into name, to: postgres, source: $text, dest: name, fit: "$repeat('a', 63)", misfit: "$repeat('a', 64)"}
- {name: text into uuid, to: postgres mysql, mariadb: true, source: varchar(40), dest: uuid, fit: "'0f8fad5b-d9cb-469f-a165-70867728950e'", misfit: "'0f8fad5b' | ''"}
- {name: uuid into char, from: postgres mysql, mariadb: true, source: uuid, dest: char(36), fit: "'0f8fad5b-d9cb-469f-a165-70867728950e'"}
- {name: text into inet, to: postgres, source: varchar(40), dest: inet, fit: "'192.0.2.1' | '192.0.2.0/24'", misfit: "'nowhere'"}
- name: text into JSON
  to: postgres mysql
  json: true
  source: $text
  dest: {postgres: jsonb, mysql: json}
  fit: >-
    '{"b":1,   "a":[ ]}' | '1.50' | '"\u00e9"'
  misfit: "'{broken' | ''"
- {name: JSON into jsonb, to: postgres, json: true, source: json, dest: jsonb, fit: "'{\"bb\":1,\"a\":2}' | '[1e2]'", misfit: "'[\"\\u0000\"]'", compare: select id from items}
- {name: NUL into PostgreSQL, from: mysql sqlite, to: postgres, source: $text, dest: text, fit: "'a'", misfit: "cast(x'610062' as char) | cast(x'00' as char)"}
- {name: broken UTF-8 into text, from: sqlite, to: postgres mysql, source: text, dest: $text, fit: "'a'", misfit: "cast(x'ff' as text) | cast(x'e282' as text) | cast(x'c0af' as text)"}
- {name: bytes into varbinary, to: mysql, source: $bytes, dest: varbinary(2), fit: "$hex(00ff) | $hex()", misfit: "$hex(000000) | $hex(616120)"}
- {name: bytes into binary, to: mysql, source: $bytes, dest: binary(2), fit: "$hex(00ff)", misfit: "$hex(01) | $hex(010203)"}
- {name: an array into a narrower one, from: postgres, to: same, source: "numeric[]", dest: "numeric(4,1)[]", fit: "'{1.5,NULL}'", misfit: "'{1.55}'"}
- {name: an array into a wider one, from: postgres, to: same, source: "int[]", dest: "bigint[]", fit: "'{1,NULL}' | '{}'"}
