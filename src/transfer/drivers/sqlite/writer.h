#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "transfer/drivers/dialect.h"
#include "transfer/drivers/sqlite/connection.h"

// Both return how many rows changed, and give the position of a row that is refused.

namespace dbsync::sqlite {

/// Runs `sql` once for each row, with the row's first `cells` cells.
std::uint64_t Repeat(Connection& connection, const std::string& sql, std::size_t cells, RowReader& rows);

std::uint64_t Insert(Connection& connection, const Dialect& dialect, const Scope& scope, RowReader& rows);

}  // namespace dbsync::sqlite
