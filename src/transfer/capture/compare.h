#pragma once

#include "transfer/capture/bucket_index.h"
#include "transfer/capture/transferable_pool.h"
#include "transfer/model/change_set.h"

namespace dbsync::capture {

/// A search for one table's differences, inside both sides' snapshots. Any thread may call the functions.
struct Comparison {
  const TableSides& table;
  Selection rows;
  const BucketIndex::Scan& scan;  ///< Empty if there is no index.
  std::size_t threads = 1;
  ChangeSink on_change;
  std::function<void(std::int64_t rows)> on_read;                          ///< Optional.
  std::function<void(const Spool& source, const Spool& dest)> on_matched;  ///< Optional.
};

/// Splits it into Transferables, and has `pool` run them: ranges of the key where both sides can read those cheaply,
/// else parts by the key's hash. Returns what a writer may want to know.
ChangeSet::Hints Compare(const Comparison& comparison, TransferablePool& pool);

}  // namespace dbsync::capture
