#pragma once

#include <functional>

#include "core/job.h"
#include "transfer/capture/checksum_recorder.h"
#include "transfer/capture/matcher.h"
#include "transfer/model/spool.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::capture {

/// One reading of some of a table's rows: each side once, and to its confirmed end.
struct Pass {
  const TableSides& table;
  Selection rows;
  double share = 1;         ///< Of the table, roughly.
  std::size_t threads = 1;  ///< With more than one, the sides are read at once, and in slices.
  ChecksumRecorder* checksums = nullptr;
  std::function<void(const Counts& rows)> on_read;  ///< Any thread may call it.
  std::size_t parts = 0;                            ///< How many to make; 0 for as few as fit in memory.
  const Spool* source_rows = nullptr;               ///< If set, they stand in for the source's.
};

/// What a pass has read, in parts that can be matched one by one.
struct PairedParts {
  explicit PairedParts(const Pass& pass);

  SpillSpace space;
  Parts source;
  Parts dest;
};

MatchRules RulesFor(const TableSides& table);

/// Cuts rows that start with the cells of `key` into batches, each with the condition that finds its keys.
void ForEachKeyBatch(const Spool& rows, const std::vector<Column>& key, const Dialect& dialect,
                     const std::function<void(const RowBatch& rows, const std::string& condition)>& visit);

/// Fetches the destination's rows that have the keys of `rows`, and matches the two. Returns how many it found.
/// Where its collation is loose, the destination also gives rows whose keys merely compare equal.
std::int64_t LookUp(const TableSides& table, const Spool& rows, MatchListener& listener);

}  // namespace dbsync::capture
