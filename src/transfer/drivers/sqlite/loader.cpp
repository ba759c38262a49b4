#include "transfer/drivers/sqlite/loader.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/common/definition.h"
#include "transfer/drivers/sqlite/writer.h"

namespace dbsync::drivers::sqlite {

namespace {

/// Only such a column can number the rows.
bool IsRowid(const Table& table, const Column& column) {
  const Index* key = table.PrimaryKey();
  return column.identity && column.type.name == "integer" && key != nullptr &&
         key->Columns() == std::vector{column.name};
}

}  // namespace

std::string Loader::Definition(const Column& column) const {
  const std::string collation = Lower(column.collation);
  const bool plain =
      column.type.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_ ") == std::string::npos ||
      column.type.name.ends_with(')');
  return fmt::format(
      "{} {}{}{}", dialect_.Quote(column.name), plain ? column.type.name : dialect_.Quote(column.type.name),
      collation == "nocase" || collation == "rtrim" ? " collate " + collation : "", column.nullable ? "" : " not null");
}

void Loader::Create(const Table& table, bool /*shared*/, const Notify& notify) {
  const Index* key = table.PrimaryKey();
  bool key_is_inline = false;
  std::vector<std::string> parts;
  for (const Column& column : table.columns) {
    parts.push_back(Definition(column));
    if (IsRowid(table, column)) {
      parts.back() += column.is_rowid ? " primary key" : " primary key autoincrement";
      key_is_inline = true;
    } else if (column.identity) {
      notify(LeftOut(table, "the sequence of " + column.name, "it is not an integer primary key"));
    } else if (column.default_value) {
      const auto value = PortableDefault(dialect_, column, "current_timestamp");
      value ? static_cast<void>(parts.back() += " default " + *value)
            : notify(LeftOut(table, "the default of " + column.name, "it is another engine's expression"));
    }
  }
  if (key != nullptr && !key_is_inline) parts.push_back("primary key (" + dialect_.IndexParts(*key) + ")");
  for (const ForeignKey& reference : table.foreign_keys) {
    parts.push_back(dialect_.ForeignKeyClause(reference, dialect_.Name(reference.parent)) +
                    (reference.deferred ? " deferrable initially deferred" : ""));
  }
  std::string sql = fmt::format("create table {} ({}", dialect_.Name(table.name), Join(parts, ", "));
  for (const Extra& extra : table.extras) {
    if (!extra.head.empty()) continue;
    // A check cannot be added later, and may call a function that only the source's application has.
    const auto refusal = connection_.TryRun("explain " + sql + ", " + extra.tail + ")");
    refusal ? notify(LeftOut(table, extra.description, *refusal)) : static_cast<void>(sql += ", " + extra.tail);
  }
  connection_.Run(sql + ")");
}

TransactionIds Loader::Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) {
  Insert(connection_, dialect_, work, rows);
  before_commit();
  return {};
}

void Loader::AdvanceCounter(const TableName& table, std::int64_t last) {
  const std::string name = Enclose(table.name, '\'');
  connection_.Run(fmt::format(
      "insert into sqlite_sequence select {0}, 0 where not exists (select 1 from sqlite_sequence where name = {0})",
      name));
  connection_.Run(fmt::format("update sqlite_sequence set seq = max(seq, {}) where name = {}", last, name));
}

void Loader::Complete(const Table& table, const Notify& notify) {
  for (const Column& column : table.columns) {
    if (column.counter > 0 && IsRowid(table, column)) AdvanceCounter(table.name, *column.counter);
  }
  for (const Index& index : table.indexes) {
    if (index.primary) continue;
    std::string name = SharedIndexName(table, index);
    while (
        !connection_.Run("select 1 from sqlite_master where name = " + Enclose(name, '\'') + " collate nocase").empty())
      name += '_';
    if (const auto refusal = connection_.TryRun(CreateIndex(dialect_, index, name, table.name)))
      notify(LeftOut(table, DescribeIndex(index), *refusal));
  }
  AddExtras(
      dialect_, table, table.name, [&](const std::string& sql) { return connection_.TryRun(sql); }, notify);
}

}  // namespace dbsync::drivers::sqlite
