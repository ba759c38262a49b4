#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "transfer/capture/bucket_index.h"
#include "transfer/capture/cursor.h"
#include "transfer/capture/differences.h"
#include "transfer/capture/row_counters.h"
#include "transfer/guards/claims.h"
#include "transfer/guards/history.h"
#include "transfer/model/selection.h"
#include "transfer/model/table_plan.h"
#include "transfer/run/run_context.h"

namespace dbsync {

/// One table on its way through a run.
struct TableRun {
  /// The arguments must outlive it.
  TableRun(TablePlan& table_plan, const RunContext& run_context);

  /// Fixes `selection`, before any row is read.
  void Select();
  bool Deletes() const;
  /// How many threads may work on this table. Unless the user has said, one for each core or else `wish`, up to 8.
  std::size_t Threads(std::size_t wish = 0) const;
  /// Is it worth all of them? Other tables are shared out among the threads.
  bool IsLarge() const;
  /// Seconds that reading both sides in full should take.
  double ReadingWork() const;

  /// True if side effects are expected in it, after which it must be verified in full.
  bool MayBeVerified() const;

  /// Adds to `expected`. Any thread may call it.
  void Expect(const Spool& rows);

  /// Adds what the store should keep, once the run has committed.
  void Remember(MemoryEntries& entries);

  TablePlan& plan;
  const RunContext& context;
  KeyHashing hashing;
  std::optional<Cursor> cursor;  ///< Absent also if the contract has one that could miss rows.
  BucketIndex ledger;
  RowCounters accounts;
  Differences differences;
  TableHistory history;
  Rivals rivals;
  bool may_miss_filter = false;  ///< Set between the loads and the writes.
  Selection shard;               ///< This run's share of the rows.
  Selection selection;
  /// The source's rows in the destination's spelling, if the whole table may have to be verified after the writes.
  std::optional<Spool> expected;
  std::mutex expected_mutex;
  /// For a new table that is loaded: its definition less what is built already, and how long its rows took.
  std::optional<Table> unbuilt;
  Seconds loading_time{};
  /// Where the rows to delete lie, if that is less than the scope. Without a key they are found by a scan.
  std::optional<Scope> doomed_scope;
};

}  // namespace dbsync
