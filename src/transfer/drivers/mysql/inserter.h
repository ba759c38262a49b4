#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/drivers/mysql/connection.h"
#include "transfer/drivers/mysql/tuples.h"
#include "transfer/ports/dialect.h"

namespace dbsync::drivers::mysql {

/// Inserts many rows: by LOAD DATA from memory, or by long INSERTs where the server forbids that, as MySQL 8 does.
class Inserter {
 public:
  Inserter(Connection& connection, const Dialect& dialect) : connection_(connection), dialect_(dialect) {}

  /// When to use LOAD DATA, if the server allows it.
  enum class Loading { kAlways, kForLargeValues, kNever };

  /// Returns how many rows the quoted `table` took.
  std::uint64_t Insert(const std::string& table, const std::vector<Column>& columns, RowReader& rows,
                       Loading loading = Loading::kAlways);

 private:
  std::string LoadStatement(const std::string& table, const std::vector<Column>& columns) const;
  /// `into` names the table and its columns. In both, `before` rows have gone in so far.
  std::uint64_t InsertBatch(const std::string& into, const TupleWriter& writer, const RowBatch& batch,
                            std::uint64_t before);
  std::uint64_t InsertTuples(const std::string& into, const std::vector<std::string_view>& tuples, unsigned blanks,
                             std::uint64_t before);

  Connection& connection_;
  const Dialect& dialect_;
  std::optional<bool> can_load_;
  std::size_t packet_bytes_ = 0;
  JsonFlaws json_flaws_;
};

/// A temporary table for some columns of a real one. It has their types, but not their defaults and checks.
struct StageDefinition {
  std::string_view name;
  const Scope& scope;
  const std::vector<Column>& staged;  ///< The first of the scope's columns, under the stage's names.
  std::string index;                  ///< Its clause, if there is one.
};

/// Replaces an earlier stage of that name.
void CreateStage(Connection& connection, const Dialect& dialect, const StageDefinition& stage);

}  // namespace dbsync::drivers::mysql
