#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "transfer/drivers/dialect.h"
#include "transfer/drivers/mysql/connection.h"

namespace dbsync::mysql {

/// Inserts many rows: by LOAD DATA from memory, or by long INSERTs where the server forbids that, as MySQL 8 does.
class Inserter {
 public:
  Inserter(Connection& connection, const Dialect& dialect) : connection_(connection), dialect_(dialect) {}

  /// Returns how many rows the quoted `table` took. With `prefer_statements`, LOAD DATA is for large values alone.
  std::uint64_t Insert(const std::string& table, const std::vector<Column>& columns, RowReader& rows,
                       bool prefer_statements = false);

 private:
  std::uint64_t LoadData(const std::string& table, const std::vector<Column>& columns, RowReader& rows);
  std::uint64_t InsertValues(const std::string& table, const std::vector<Column>& columns, RowReader& rows);
  /// `before` rows have gone in so far.
  std::uint64_t InsertTuples(const std::string& head, const std::vector<std::string_view>& tuples,
                             std::uint64_t before);

  Connection& connection_;
  const Dialect& dialect_;
  std::optional<bool> can_load_;
  std::size_t packet_bytes_ = 0;
};

}  // namespace dbsync::mysql
