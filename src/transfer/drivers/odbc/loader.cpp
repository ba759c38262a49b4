#include "transfer/drivers/odbc/loader.h"

#include <fmt/format.h>

#include <random>

#include "core/strings.h"
#include "transfer/drivers/common/definition.h"
#include "transfer/drivers/odbc/commands.h"
#include "transfer/drivers/odbc/writer.h"
#include "transfer/model/failures.h"

namespace dbsync::drivers::odbc {
namespace {

/// The names of keys and indexes may be shared by all tables, and ODBC cannot list those that are taken.
std::string Unique(const std::string& name) { return fmt::format("{}_{:08x}", name, std::random_device()()); }

/// Not every product has syntax for the default action.
std::string WithoutNoAction(std::string clause) {
  const std::size_t start = clause.rfind(" on delete ");
  const std::string actions = text::ReplaceAll(clause.substr(start), " on delete no action", "");
  return clause.replace(start, clause.size(), text::ReplaceAll(actions, " on update no action", ""));
}

}  // namespace

void Loader::Commit() {
  if (!quirks_.embedded) connection_.Commit();
}

std::optional<std::string> Loader::TryRun(const std::string& sql) {
  if (dialect_.RollsBackDefinitions()) {
    const auto refusal = connection_.Try([&] { connection_.Run(sql); });
    return refusal ? std::optional(refusal->cause()) : std::nullopt;
  }
  auto refusal = TryExecute([&] { connection_.Run(sql); });
  // An unknown product may keep definitions in a transaction, and go no further in one that has had an error.
  if (!quirks_.engine) refusal ? connection_.Rollback() : connection_.Commit();
  return refusal;
}

void Loader::SetChecks(bool on) {
  if (!quirks_.skip_checks.empty()) connection_.Run(fmt::format(fmt::runtime(quirks_.skip_checks), on ? 1 : 0));
}

std::string Loader::Definition(const Table& table, const Column& column, const Notify& notify) const {
  const bool plain =
      column.type.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_ (,)") == std::string::npos;
  std::string sql = dialect_.Quote(column.name) + " " + (plain ? column.type.name : dialect_.Quote(column.type.name));
  if (column.identity) notify(LeftOut(table, "the sequence of " + column.name, "not supported through ODBC"));
  if (column.default_value) {
    const auto value = PortableDefault(dialect_, column, "current_timestamp");
    value ? static_cast<void>(sql += " default " + *value)
          : notify(LeftOut(table, "the default of " + column.name, "it is another engine's expression"));
  }
  return sql + (column.nullable ? "" : " not null");
}

void Loader::Create(const Table& table, bool /*shared*/, const Notify& notify) {
  const TableName work = database_.WorkName(table.name);
  std::vector<std::string> parts;
  for (const Column& column : table.columns) parts.push_back(Definition(table, column, notify));
  if (table.clustered) parts.push_back("primary key (" + dialect_.IndexParts(*table.PrimaryKey()) + ")");
  if (quirks_.embedded) {  // It cannot add them later.
    for (const ForeignKey& key : table.foreign_keys)
      parts.push_back(dialect_.ForeignKeyClause(key, dialect_.Name(key.parent)));
  } else {
    Discard(work);
  }
  if (dialect_.traits().has_schemas && !work.schema.empty()) TryRun("create schema " + dialect_.Quote(work.schema));
  connection_.Run(fmt::format("create table {} ({}){}", dialect_.Name(work), Join(parts, ", "), quirks_.table_options));
  Commit();
}

TransactionIds Loader::Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) {
  WriteRows(connection_, LoadCommand(dialect_, work), rows);
  before_commit();
  Commit();
  return {};
}

void Loader::Complete(const Table& table, const Notify& notify) {
  const TableName work = database_.WorkName(table.name);
  for (const Index& index : table.indexes) {
    const std::string name = Unique(SharedIndexName(table, index));
    if (!index.primary) {
      if (const auto refusal = TryRun(CreateIndex(dialect_, index, name, work)))
        notify(LeftOut(table, DescribeIndex(index), *refusal));
    } else if (!table.clustered) {
      connection_.Run(fmt::format("alter table {} add constraint {} primary key ({})", dialect_.Name(work),
                                  dialect_.Quote(name), dialect_.Names(index.Columns())));
    }
  }
  AddExtras(
      dialect_, table, work, [&](const std::string& sql) { return TryRun(sql); }, notify);
  Commit();
}

void Loader::Discard(const TableName& work) {
  SetChecks(false);
  TryRun("drop table " + dialect_.Name(work));
  SetChecks(true);
  Commit();
}

void Loader::Publish(const std::vector<const Table*>& created, const Notify& notify) {
  const auto work = [&](const TableName& name) {
    const bool is_new = std::ranges::any_of(created, [&](const Table* table) { return table->name == name; });
    return dialect_.Name(is_new ? database_.WorkName(name) : name);
  };
  SetChecks(false);  // With checks on, adding a key may copy the table.
  for (const Table* table : created) {
    for (const ForeignKey& key : table->foreign_keys) {
      const std::string clause = "constraint " + dialect_.Quote(Unique("fkey")) + " " +
                                 WithoutNoAction(dialect_.ForeignKeyClause(key, work(key.parent)));
      if (const auto refusal = TryRun(fmt::format("alter table {} add {}", work(table->name), clause)))
        notify(LeftOut(*table, DescribeForeignKey(key), *refusal));
    }
  }
  for (const Table* table : created) Rename(database_.WorkName(table->name), table->name);
}

void Loader::Rename(const TableName& from, const TableName& to) {
  const std::string usual = fmt::format("alter table {} rename to {}", dialect_.Name(from), dialect_.Quote(to.name));
  if (quirks_.engine) return static_cast<void>(connection_.Run(usual));
  // Standard SQL cannot rename a table.
  const auto refusal = TryRun(usual);
  if (!refusal || !TryRun(fmt::format("alter table {} rename {}", dialect_.Name(from), dialect_.Name(to))) ||
      !TryRun(fmt::format("rename table {} to {}", dialect_.Name(from), dialect_.Quote(to.name))))
    return;
  throw Error(ErrorKind::kData, fmt::format("cannot give the new table {} its name: {}", to.name, *refusal),
              "Create the table yourself.");
}

}  // namespace dbsync::drivers::odbc
