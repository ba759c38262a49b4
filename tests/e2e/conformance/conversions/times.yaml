- name: microseconds into milliseconds
  to: postgres mysql
  odbc: true
  source: $timestamp
  dest: {postgres: timestamp(3), mysql: datetime(3)}
  fit: "'2025-01-01 00:00:00.123' | '1950-01-01 00:00:00'"
  misfit: "'2025-01-01 00:00:00.1234' | '1950-12-31 23:59:59.999999'"
- {name: a time into whole seconds, to: postgres mysql, source: time(6), dest: time(0), fit: "'10:00:00'", misfit: "'10:00:00.5' | '23:59:59.000001'"}
- {name: a timestamp into a date, to: postgres mysql, source: $timestamp, dest: date, fit: "'2025-01-02 00:00:00'", misfit: "'2025-01-02 00:00:01'"}
- {name: a date into a timestamp, source: date, dest: $timestamp, fit: "'2025-01-02' | '1000-01-01'"}
- {name: a timestamp into one with a zone, to: postgres, source: $timestamp, dest: timestamptz, fit: "'2025-09-28 02:50:00.5' | '1900-01-01 00:00:00'"}
- {name: a timestamp with a zone into one without, from: postgres, source: timestamptz, dest: $timestamp, fit: "'2025-06-01 00:30:00+05:30'"}
- name: a timestamp into MySQL's short one
  to: mysql
  source: $timestamp
  dest: timestamp(6) null
  fit: "'1970-01-01 00:00:01' | '2038-01-19 03:14:07.999999'"
  misfit: "'1969-12-31 23:59:59' | '2200-01-01 00:00:00'"
- {name: far dates into MySQL, from: postgres, to: mysql, source: date, dest: date, fit: "'9999-12-31'", misfit: "'10000-01-01' | '0044-03-15 BC' | 'infinity'"}
- {name: zero dates into PostgreSQL, from: mysql, to: postgres, source: datetime, dest: timestamp, fit: "'2025-01-01'", misfit: "'0000-00-00' | '2025-01-00' | '2025-00-01'"}
- {name: a long time into a time of day, from: mysql, to: postgres, source: time, dest: time, fit: "'23:59:59'", misfit: "'24:00:01' | '-00:00:01'"}
- {name: a long time into an interval, from: mysql, to: postgres, source: time(6), dest: interval, fit: "'838:59:59' | '-00:00:00.5'"}
- {name: an interval into whole seconds, from: postgres, to: same, source: interval, dest: interval(0), fit: "'1 day 2 s'", misfit: "'1.5 s'"}
- name: SQLite's dates as text
  from: sqlite
  to: postgres mysql
  source: text
  dest: $timestamp
  fit: "'2025-01-02' | '2025-01-02 03:04' | '2025-01-02T03:04:05' | '2025-01-02T03:04:05.678Z' | '2025-01-02 03:04:05+02:00'"
  misfit: "'now' | '2025-02-30 00:00:00' | '' | '2025-01-02 03:04:05.1234567' | '01/02/2025'"
- name: the unit of a SQLite date that is a number is not guessed
  from: sqlite
  to: postgres mysql
  source: datetime
  dest: $timestamp
  fit: "'2025-01-02 03:04:05'"
  misfit: 1735787045 | 2460677.5
- {name: a timestamp into SQLite's text, from: postgres mysql, to: sqlite, source: $timestamp, dest: text, fit: "'2025-01-02 03:04:05.06'"}
