#pragma once

#include <cstddef>
#include <vector>

#include "transfer/write/target.h"

// Servers check a unique key row by row, so rows cannot simply exchange values. They can once each has first
// been given a placeholder. Unlike deleting and inserting them, that fires no cascade.

namespace dbsync::write {

/// What such rows hold meanwhile. NULL is least likely to be refused, but not every index tells NULLs apart.
enum class Placeholder { kNone, kNulls, kValues };

/// One column of each unique index in which a row stands in another's way. `to_delete` says that rows which are
/// to be deleted still hold their values when others are written.
std::vector<std::size_t> ColumnsToVacate(const Target& table, bool to_delete, Placeholder placeholder);

/// Moves those columns of the rows with these keys out of the way. Values are numbered from `first` on.
void Vacate(ChangeWriter& writer, const Target& table, const std::vector<std::size_t>& columns, const Spool& keys,
            std::uint64_t first, Placeholder placeholder);

}  // namespace dbsync::write
