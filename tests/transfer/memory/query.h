#pragma once

#include "transfer/memory/database.h"

namespace dbsync::drivers::memory {

/// The slot of a row, by the hashing that SQL knows by this number.
using SlotOf = std::function<std::int64_t(std::int64_t hashing, const StoredTable& table, std::size_t row)>;

/// Runs what `Dialect` builds for one table: columns or count(*), a condition, an order and a single row. Conditions
/// have and, or, comparisons, in, is null, % and slot(N). Throws on all else.
RowBatch RunQuery(const std::string& sql, const Tables& tables, const SlotOf& slot_of);

}  // namespace dbsync::drivers::memory
