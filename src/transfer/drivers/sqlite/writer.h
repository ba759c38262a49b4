#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "transfer/drivers/sqlite/connection.h"
#include "transfer/model/sql_text.h"
#include "transfer/ports/dialect.h"
#include "transfer/ports/writers.h"

namespace dbsync::drivers::sqlite {

/// "or abort" overrides a table's own ON CONFLICT clause, which would replace or skip rows. It would override those
/// of its triggers' statements too, so a table with triggers gets none, and needs a `ConflictWatch`.
std::string ConflictClause(const Table& table);

/// Tells by the table's size whether its ON CONFLICT clause has replaced or skipped rows during a change.
class ConflictWatch {
 public:
  ConflictWatch(Connection& connection, const Dialect& dialect, const Change& change);

  /// Throws a duplicate error if so.
  void Check() const;

 private:
  Connection& connection_;
  std::string count_;  ///< Empty if there is nothing to watch.
  std::int64_t expected_ = 0;
};

// These two return how many rows changed, and give the position of a row that is refused.

/// Runs `sql` once for each row, with the row's first `cells` cells.
std::uint64_t Repeat(Connection& connection, const std::string& sql, std::size_t cells, RowReader& rows);

std::uint64_t Insert(Connection& connection, const Dialect& dialect, const Scope& scope, RowReader& rows);

}  // namespace dbsync::drivers::sqlite
