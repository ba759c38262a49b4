#include "transfer/drivers/odbc/quirks.h"

#include <sqlext.h>

#include <algorithm>

namespace dbsync::drivers::odbc {
namespace {

constexpr std::string_view kPostgresFacts = R"(
with t as (select c.* from pg_class c join pg_namespace n on n.oid = relnamespace where nspname = {0} and relname = {1}),
  a as (select a.* from pg_attribute a join t on attrelid = t.oid where attnum > 0 and not attisdropped)
select 'type', attname::text, case when typtype = 'd' then format_type(typbasetype, typtypmod)
  else format_type(atttypid, atttypmod) end from a join pg_type y on y.oid = atttypid
union all select 'generated', attname, pg_get_expr(adbin, adrelid) from a
  join pg_attrdef on (adrelid, adnum) = (attrelid, attnum) where attgenerated <> ''
union all select 'identity', attname, attidentity::text from a
  where pg_get_serial_sequence(attrelid::regclass::text, attname) is not null
union all select 'partial', i.relname, pg_get_indexdef(indexrelid)
  from pg_index join t on indrelid = t.oid join pg_class i on i.oid = indexrelid
  where indpred is not null or indexprs is not null or not indisvalid
union all select 'size', greatest(reltuples, 0)::int8::text, pg_table_size(oid)::text from t)";

constexpr std::string_view kMysqlFacts = R"(
with t as (select * from information_schema.tables where table_schema = {0} and table_name = {1}),
  c as (select * from information_schema.columns where table_schema = {0} and table_name = {1})
select 'type', column_name, convert(column_type using utf8mb4) from c
union all select 'identity', column_name, '' from c where extra like '%auto_increment%'
union all select 'size', concat(table_rows), concat(data_length) from t)";

constexpr std::string_view kSqliteFacts = R"(
select 'not key', name, '' from pragma_table_info({1}) where pk = 0
union all select 'partial', l.name, (select sql from sqlite_master where name = l.name) from pragma_index_list({1}) l
  where partial or exists (select 1 from pragma_index_info(l.name) where name is null))";

Quirks Postgres() {
  constexpr std::string_view kText = "cast({0} as text)";
  return {
      .product = "PostgreSQL",
      .engine = Engine::kPostgres,
      .session_id = "select pg_catalog.pg_backend_pid()",
      .setup = {"set client_encoding = 'UTF8'",
                "set timezone = 'UTC'; set datestyle = 'ISO, MDY'; set intervalstyle = 'postgres';"
                " set extra_float_digits = 3; set bytea_output = hex; set lc_monetary = 'C';"
                " set standard_conforming_strings = on;"
                " set row_security = off; set jit = off; set cursor_tuple_fraction = 1; set statement_timeout = 0;"
                " set idle_in_transaction_session_timeout = 0; set lock_timeout = '120s'"},
      .whereabouts =
          "select concat(extract(epoch from pg_postmaster_start_time()), ' ', current_database()),"
          " coalesce(current_schema, btrim(regexp_replace(current_setting('search_path'), '.*,', ''), '\" '))",
      .facts = kPostgresFacts,
      .lock = "select 1 from pg_advisory_lock({0})",
      .transient = {"57P", "55P03"},
      .has_savepoints = true,
      .paging = Paging::kCursor,
      .reads_records = true,
      .types = {{"boolean", SQL_BIT},
                {"bool", SQL_BIT},
                {"text", SQL_LONGVARCHAR},
                {"bytea", SQL_LONGVARBINARY},
                {"uuid", SQL_GUID, kText},
                {"date", SQL_TYPE_DATE, kText},
                {"time", SQL_TYPE_TIME, kText},
                {"timestamp", SQL_TYPE_TIMESTAMP, kText},
                {"timestamptz", kInstant, kText},
                {"timestamp with time zone", kInstant, kText},
                {"json", kJson},
                {"jsonb", kNormalJson},
                {"timetz", SQL_UNKNOWN_TYPE},
                {"time with time zone", SQL_UNKNOWN_TYPE},
                {"money", SQL_UNKNOWN_TYPE},
                {"bit", SQL_UNKNOWN_TYPE},
                {"oid", SQL_UNKNOWN_TYPE},
                {"xid", SQL_UNKNOWN_TYPE}},
      .as_text = "case when num_nulls({0}) = 0 then concat({0}) end",
      .any_decimal = "numeric",
      .bytes = "decode('{0}', 'hex')",
      .guesses_sizes = true,
      .has_nan = true,
      .no_nul = true,
      .defer_checks = "set constraints all deferred",
      .unnests = true,
      .overriding = " overriding system value",
      .advance =
          "select setval(s, top) from pg_get_serial_sequence({2}, {3}) s, (select max({1}) top from {0}) m"
          " where top > coalesce(pg_sequence_last_value(s::regclass), 0)",
      .row_address = {"tableoid", "ctid"},
  };
}

Quirks MariaDb() {
  constexpr std::string_view kDouble = "concat(cast({0} as double))";  // A FLOAT is printed with six digits.
  return {
      .product = "MariaDB",
      .engine = Engine::kMysql,
      .setup =
          {"set character_set_client = utf8mb4, character_set_connection = utf8mb4, character_set_results = utf8mb4",
           "set time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,"
           "NO_ENGINE_SUBSTITUTION', sql_select_limit = 18446744073709551615, sql_auto_is_null = 0,"
           " sql_safe_updates = 0, sql_big_selects = 1, foreign_key_checks = 1, unique_checks = 1,"
           " wait_timeout = 604800, lock_wait_timeout = 120, innodb_lock_wait_timeout = 120"},
      .whereabouts = "select concat_ws(' ', @@hostname, @@port, @@datadir, @@server_id), database()",
      .facts = kMysqlFacts,
      .lock = "select get_lock('dbsync {1}', 120)",
      .duplicate = {"23000 1062"},
      .transient = {"HY000 1205", "70100"},
      .cancels_connection = true,
      .has_savepoints = true,
      .paging = Paging::kRanges,
      .types = {{"boolean", SQL_BIT},
                {"tinyint", SQL_TINYINT},
                {"bigint", SQL_BIGINT},
                {"bit", SQL_BIGINT, "cast({0} as unsigned)", "cast(? as unsigned)"},
                {"float", SQL_REAL, kDouble},
                {"double", SQL_DOUBLE, kDouble},
                {"longtext", SQL_LONGVARCHAR},
                {"longblob", SQL_LONGVARBINARY},
                {"datetime", SQL_TYPE_TIMESTAMP},
                {"timestamp", kInstant},
                {"uuid", kPickyUuid},
                {"inet4", SQL_UNKNOWN_TYPE},
                {"inet6", SQL_UNKNOWN_TYPE},
                {"enum", SQL_UNKNOWN_TYPE},
                {"set", SQL_UNKNOWN_TYPE}},
      .any_decimal = "decimal(65,30)",
      .long_times = true,
      .backslash_escapes = true,
      .key_chars = 768,
      .table_options = " engine = InnoDB row_format = dynamic charset = utf8mb4 collate = utf8mb4_nopad_bin",
      .skip_checks = "set foreign_key_checks = {0}",
      .same_text = "cast(convert({0} using utf8mb4) as binary) <=> ?",
  };
}

Quirks Mysql() {
  Quirks quirks = MariaDb();
  quirks.product = "MySQL";
  std::erase_if(quirks.types, [](const TypeQuirk& type) { return type.sql_type == kPickyUuid; });
  quirks.types.push_back({"json", kNormalJson});
  quirks.table_options = " engine = InnoDB row_format = dynamic charset = utf8mb4 collate = utf8mb4_0900_bin";
  return quirks;
}

Quirks Sqlite() {
  return {
      .product = "SQLite",
      .engine = Engine::kSqlite,
      .whereabouts = "select file, '' from pragma_database_list where name = 'main'",
      .facts = kSqliteFacts,
      .duplicate = {"HY000 19 UNIQUE"},
      .transient = {"HY000 5 "},
      .embedded = true,
      .cancels_connection = true,
      .has_savepoints = true,
      .row_address = {"_rowid_"},
  };
}

/// Not every product can add a primary key to a table, or have one on long text.
Quirks Unknown() { return {.key_chars = 450}; }

}  // namespace

const Quirks& QuirksOf(std::string_view product) {
  static const std::vector<Quirks> all = {Postgres(), MariaDb(), Mysql(), Sqlite(), Unknown()};
  for (const Quirks& quirks : all) {
    if (quirks.product == product) return quirks;
  }
  return all.back();
}

std::string WithDriverOptions(std::string connection, bool write) {
  if (!connection.ends_with(';')) connection += ';';
  // psqlODBC: no log of rows under /tmp, no rewritten line ends, and no cursors or savepoints (A1) of its own.
  connection += "CommLog=0;LFConversion=0;ByteaAsLongVarBinary=1;UseDeclareFetch=0;A1=7.4-0;";
  // SQLite: one row at a time, and no new file for a reader.
  return connection + "StepAPI=1" + (write ? "" : ";NoCreat=1");
}

}  // namespace dbsync::drivers::odbc
