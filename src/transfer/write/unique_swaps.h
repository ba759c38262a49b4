#pragma once

#include <cstddef>
#include <vector>

#include "transfer/capture/table_run.h"

// Servers check a unique key row by row, so rows cannot simply exchange values. They can once each has first
// been moved to a value that nobody wants. Unlike deleting and inserting them, that fires no cascade.

namespace dbsync {

/// What such rows hold meanwhile. NULL is least likely to be refused, but not every index tells NULLs apart.
enum class Parking { kNone, kNulls, kValues };

/// One column of each unique index in which a row stands in another's way. `to_delete` says that rows which are
/// to be deleted still hold their values when others are written.
std::vector<std::size_t> ColumnsToPark(const TableRun& table, bool to_delete, Parking parking);

/// Moves those columns of the rows with these keys out of the way. Values are numbered from `first` on.
void Park(ChangeWriter& writer, const TableRun& table, const std::vector<std::size_t>& columns, const Spool& keys,
          std::uint64_t first, Parking parking);

}  // namespace dbsync
