#include <fmt/format.h>

#include "transfer/drivers/brief_waits.h"
#include "transfer/drivers/definition.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/session.h"
#include "transfer/drivers/postgres/types.h"
#include "transfer/support/strings.h"
#include "transfer/values/digest.h"

namespace dbsync::postgres {
namespace {

/// Nothing is promised before the commit that names a table, and that one waits for all earlier writes.
constexpr const char* kUnhurried = "set local synchronous_commit = off";

/// Makes something that tables share, unless `missing` is false. Sessions take turns, so that two do not both try.
std::string Ensure(const std::string& missing, const std::string& sql) {
  const std::string body =
      fmt::format("begin if {0} then perform pg_advisory_xact_lock({2}); if {0} then execute {1}; end if; end if; end",
                  missing, QuoteText(sql), FastHash("dbsync prerequisites") / 2);
  return "do " + QuoteText(body) + ";";
}

std::string EnsureSchema(const Dialect& dialect, const std::string& schema) {
  return Ensure(fmt::format("not exists (select from pg_catalog.pg_namespace where nspname = {})", QuoteText(schema)),
                "create schema " + dialect.Quote(schema));
}

std::string EnsureTypes(const Column& column) {
  return Join(column.prerequisites, "", [](const Prerequisite& type) {
    return Ensure(
        fmt::format("not exists (select from pg_catalog.pg_type where oid = to_regtype({}))", QuoteText(type.name)),
        type.sql);
  });
}

void CheckLength(const std::string& name) {
  constexpr std::size_t kLongestName = 63;
  if (name.size() <= kLongestName) return;
  throw Error(ErrorKind::kData, fmt::format("the name {} is longer than PostgreSQL's {} bytes", name, kLongestName),
              "Choose a shorter name with destTable, or with a query in source.from.");
}

}  // namespace

std::string PostgresSession::Definition(const Column& column) {
  CheckLength(column.name);
  std::string text = dialect_.Quote(column.name) + " " + column.type.name;
  if (!column.collation.empty() &&
      !connection_
           .Run("select from pg_collation where pg_collation_is_visible(oid) and collname = " +
                QuoteText(column.collation))
           .empty()) {
    text += " collate " + dialect_.Quote(column.collation);
  }
  return column.nullable ? text : text + " not null";
}

void PostgresSession::Create(const Table& table, bool shared, const Notify& /*notify*/) {
  CheckLength(table.name.name);
  const std::string work = dialect_.Name(database_.WorkName(table.name));
  const std::string columns = Join(table.columns, ", ", [&](const Column& column) { return Definition(column); });
  std::string before = catalog_.HasSeen(table.name.schema) ? "" : EnsureSchema(dialect_, table.name.schema);
  before += Join(table.columns, "", EnsureTypes);
  if (!before.empty()) connection_.Run(before);
  creating_ = Begin(fmt::format("{0}; drop table if exists {1}; create table {1} ({2})", kUnhurried, work, columns));
  if (shared) KeepLoaded();
}

std::string PostgresSession::Load(const Scope& scope, RowReader& rows) {
  // In the transaction that made the table, rows can be written frozen, which spares every later reader a write.
  std::string stamp = creating_ ? *creating_ : Begin(kUnhurried);
  Copy(fmt::format("{} ({})", dialect_.Name(scope.table.name), dialect_.Names(scope.columns)), scope.columns, rows,
       creating_.has_value());
  return stamp;
}

void PostgresSession::KeepLoaded() {
  connection_.Run("commit");
  creating_.reset();
}

void PostgresSession::AwaitWriters(const TableName& work) {
  connection_.Run("begin; lock table " + dialect_.Name(work) + " in share mode; commit");
}

void PostgresSession::CreateIndexes(const Table& table, const Notify& notify) {
  const TableName work = database_.WorkName(table.name);
  for (const Index& index : table.indexes) {
    const std::string wanted = QuoteText(SharedIndexName(table, index));
    const std::string name =
        connection_
            .Run(fmt::format("select name from (select concat({}, nullif(generate_series(0, 999), 0))) x(name)"
                             " where to_regclass(format('%I.%I', {}, name)) is null limit 1",
                             wanted, QuoteText(work.schema)))
            .at(0)[0];
    if (index.primary) {
      connection_.Run(fmt::format("alter table {} add constraint {} primary key ({})", dialect_.Name(work),
                                  dialect_.Quote(name), dialect_.IndexParts(index)));
    } else if (const auto objection = connection_.Attempt(CreateIndex(dialect_, index, name, work))) {
      notify(LeftOut(table, DescribeIndex(index), *objection));
    }
  }
}

void PostgresSession::Complete(const Table& table, const Notify& notify) {
  const TableName work = database_.WorkName(table.name);
  connection_.Run(
      fmt::format("{} {}; select set_config('maintenance_work_mem', '256MB', true)"
                  " where pg_size_bytes(current_setting('maintenance_work_mem')) < 256 << 20",
                  creating_ ? "" : "begin;", kUnhurried));
  CreateIndexes(table, notify);
  for (const Column& column : table.columns) {
    if (!column.default_value) continue;
    const auto value = PortableDefault(dialect_, column, "current_timestamp");
    const auto objection =
        value ? connection_.Attempt(fmt::format("alter table {} alter {} set default {}", dialect_.Name(work),
                                                dialect_.Quote(column.name), *value))
              : "it is another engine's expression";
    if (objection) notify(LeftOut(table, "the default of " + column.name, *objection));
  }
  AddExtras(
      dialect_, table, work, kFamily, [&](const std::string& sql) { return connection_.Attempt(sql); }, notify);
  KeepLoaded();
}

void PostgresSession::Discard(const TableName& work) { connection_.Run("drop table if exists " + dialect_.Name(work)); }

void PostgresSession::Grow(const Prerequisite& type) {
  // A user who may not alter the type still gets every row that has no new label.
  connection_.Run("begin");
  connection_.Attempt(type.growth);
  connection_.Run("commit");
}

void PostgresSession::AddColumn(const TableName& table, const Column& column) {
  const std::string sql = fmt::format(
      "set local lock_timeout = '{}s'; {} alter table {} add {}; set local lock_timeout = '{}s'", kBriefWait.count(),
      EnsureTypes(column), dialect_.Name(table), Definition(column), kLockTimeout.count());
  InBriefWaits([&] { return connection_.Attempt(sql); });
}

/// The server names an extra's index after the work table, and from version 18 on each NOT NULL too.
void PostgresSession::RenameParts(const Table& table) {
  const TextRows statements = connection_.Run(
      fmt::format("select format(statement, name, replace(name, {1}, {2})) from ("
                  "select 'alter index ' || relnamespace::regnamespace || '.%I rename to %I', relname::text from "
                  "pg_index join pg_class c on c.oid = indexrelid where indrelid = {0}::regclass"
                  " union all select 'alter table ' || replace({0}, '%', '%%') || ' rename constraint %I to %I', "
                  "conname from pg_constraint where conrelid = {0}::regclass"
                  ") x(statement, name) where starts_with(name, {1})",
                  QuoteText(dialect_.Name(table.name)), QuoteText(database_.WorkName(table.name).name),
                  QuoteText(table.name.name)));
  for (const TextRow& statement : statements) connection_.Attempt(statement[0]);
}

void PostgresSession::Publish(const std::vector<const Table*>& created, const Notify& notify) {
  connection_.Run(Join(created, "", [&](const Table* table) {
    return fmt::format("alter table {} rename to {};", dialect_.Name(database_.WorkName(table->name)),
                       dialect_.Quote(table->name.name));
  }));
  for (const Table* table : created) {
    if (!table->extras.empty() || connection_.version() >= 18'00'00) RenameParts(*table);
    const std::string alter = "alter table " + dialect_.Name(table->name);
    for (const Column& column : table->columns) {
      if (!column.identity) continue;
      const auto objection = connection_.Attempt(
          fmt::format("{} alter {} add generated by default as identity", alter, dialect_.Quote(column.name)));
      objection ? notify(LeftOut(*table, "the sequence of " + column.name, *objection))
                : AdvanceSequence(table->name, column);
    }
    for (const ForeignKey& key : table->foreign_keys) {
      const auto objection = connection_.Attempt(fmt::format("{} add {}{}", alter,
                                                             dialect_.ForeignKeyClause(key, dialect_.Name(key.parent)),
                                                             key.deferred ? " deferrable initially deferred" : ""));
      if (objection) notify(LeftOut(*table, DescribeForeignKey(key), *objection));
    }
  }
}

void PostgresSession::AdvanceSequence(const TableName& table, const Column& column) {
  // The sequence belongs to the column, or the column's default names it.
  const TextRows sequences = connection_.Run(fmt::format(
      "select seqrelid::regclass, seqincrement > 0, seqmin, seqmax from pg_sequence, pg_attribute"
      " where attrelid = {0}::regclass and attname = {1} and (seqrelid = pg_get_serial_sequence({0}, {1})::regclass or "
      "seqrelid in ("
      "select refobjid from pg_attrdef d join pg_depend on classid = 'pg_attrdef'::regclass and objid = d.oid"
      " where adrelid = attrelid and adnum = attnum))",
      QuoteText(dialect_.Name(table)), QuoteText(column.name)));
  if (column.type.kind != Kind::kInteger && column.type.kind != Kind::kDecimal) return;
  for (const TextRow& sequence : sequences) {
    connection_.Run(
        fmt::format("select setval({}, k::bigint) from {}, (select {}({}) k from {}) x where k {} last_value and k "
                    "between {} and {}",
                    QuoteText(sequence[0]), sequence[0], sequence.Flag(1) ? "max" : "min", dialect_.Quote(column.name),
                    dialect_.Name(table), sequence.Flag(1) ? ">=" : "<=", sequence[2], sequence[3]));
  }
}

}  // namespace dbsync::postgres
