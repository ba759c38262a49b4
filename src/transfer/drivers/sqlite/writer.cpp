#include "transfer/drivers/sqlite/writer.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/model/failures.h"

namespace dbsync::drivers::sqlite {
namespace {

/// A statement for one row, and how far it has come.
class RowWriter {
 public:
  RowWriter(Connection& connection, const std::string& sql, std::size_t cells)
      : statement_(connection, sql), cells_(cells) {}

  void Write(Row row) {
    try {
      statement_.Bind(row, cells_);
      Count(1, statement_.Execute());
    } catch (Error& error) {
      error.AtRow(position_);
      throw;
    }
  }

  void Count(std::uint64_t rows, std::uint64_t changed) {
    position_ += rows;
    changed_ += changed;
  }
  std::uint64_t changed() const { return changed_; }

 private:
  Statement statement_;
  std::size_t cells_;
  std::uint64_t position_ = 0;
  std::uint64_t changed_ = 0;
};

std::string InsertSql(const Dialect& dialect, const Scope& scope, std::size_t rows) {
  const std::string tuple = "(" + Join(scope.columns, ",", [](const Column& /*column*/) { return "?"; }) + ")";
  return fmt::format("insert {} into {} ({}) values {}", ConflictClause(scope.table), dialect.Name(scope.table.name),
                     dialect.Names(scope.columns), Join(std::vector(rows, tuple), ","));
}

}  // namespace

std::string ConflictClause(const Table& table) { return table.has_triggers ? "" : "or abort"; }

ConflictWatch::ConflictWatch(Connection& connection, const Dialect& dialect, const Change& change)
    : connection_(connection) {
  const Table& table = change.scope->table;
  if (!table.has_triggers || change.action == Change::Action::kDelete) return;
  const TextRows found = connection.Run("select sql from sqlite_master where name = " + Enclose(table.name.name, '\''));
  if (!RefersTo(found.at(0)[0], "conflict")) return;
  count_ = "select count(*) from " + dialect.Name(table.name);
  expected_ = connection.Run(count_).at(0).Number(0) +
              (change.action == Change::Action::kInsert ? static_cast<std::int64_t>(change.count) : 0);
}

void ConflictWatch::Check() const {
  if (!count_.empty() && connection_.Run(count_).at(0).Number(0) < expected_)
    throw Error(ErrorKind::kDuplicate, "a row breaks a constraint whose ON CONFLICT clause would replace or skip rows");
}

std::uint64_t Repeat(Connection& connection, const std::string& sql, std::size_t cells, RowReader& rows) {
  RowWriter writer(connection, sql, cells);
  ForEachRow(rows, [&](Row row) { writer.Write(row); });
  return writer.changed();
}

// Starting a statement costs more than adding a row, so one takes many.
std::uint64_t Insert(Connection& connection, const Dialect& dialect, const Scope& scope, RowReader& rows) {
  constexpr std::size_t kParameters = 400;
  const std::size_t cells = scope.columns.size();
  const std::size_t group_size = kParameters / cells;
  // A trigger that refuses a row may keep the rows before it, or end the transaction.
  if (scope.table.has_triggers || group_size < 2) return Repeat(connection, InsertSql(dialect, scope, 1), cells, rows);
  RowWriter single(connection, InsertSql(dialect, scope, 1), cells);
  Statement many(connection, InsertSql(dialect, scope, group_size));
  std::vector<Row> group;
  const auto write_singly = [&] {
    for (const Row row : group) single.Write(row);
    group.clear();
  };
  for (RowBatch batch; rows.Next(batch); write_singly()) {
    for (const Row row : batch) {
      many.Bind(row, cells, cells * group.size());
      group.push_back(row);
      if (group.size() < group_size) continue;
      try {
        single.Count(group_size, many.Execute());
      } catch (const Error& error) {
        // The statement was undone. One by one, the row that is refused shows.
        if (IsRefusal(error)) write_singly();
        throw;
      }
      group.clear();
    }
  }
  return single.changed();
}

}  // namespace dbsync::drivers::sqlite
