#pragma once

#include <functional>

#include "transfer/capture/matcher.h"
#include "transfer/capture/table_run.h"

namespace dbsync {

/// Cuts rows that start with the cells of `key` into batches, each with the condition that finds its keys.
void ForEachKeyBatch(const Spool& rows, const std::vector<Column>& key, const Dialect& dialect,
                     const std::function<void(const RowBatch& rows, const std::string& condition)>& visit);

/// Fetches the destination's rows that have the keys of `rows`, and matches the two. Returns how many it found.
/// Where its collation is loose, the destination also gives rows whose keys merely compare equal.
std::int64_t LookUp(const TableRun& table, const Spool& rows, MatchListener& listener);

}  // namespace dbsync
