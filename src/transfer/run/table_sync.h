#pragma once

#include "transfer/capture/cursor.h"
#include "transfer/guards/claims.h"
#include "transfer/guards/history.h"
#include "transfer/run/first_load.h"
#include "transfer/write/target.h"

namespace dbsync::run {

/// One table on its way through an attempt. It is either compared or, if it is missing and the run writes, loaded.
class TableSync {
 public:
  /// The arguments must outlive it.
  TableSync(const TableSides& table, PoolSnapshot& source_snapshot, Environment& environment);

  const TablePlan& plan() const { return table_.plan; }
  const guards::TableHistory& history() const { return history_; }
  Counts Total() const { return transferables_.Total(); }
  bool IsLoaded() const { return load_.has_value(); }
  std::size_t Sessions() const { return load_ ? load_->Sessions() : plan().Threads(); }

  /// Seconds that `Transfer` and `Complete` should take.
  double ExpectedWork() const;

  /// For people: how it finds the differences, and why.
  std::string Method() const;

  /// Runs its Transferables on up to `threads` threads.
  void Transfer(std::size_t threads);

  /// Throws if the changes that were found must not be written. It reads inside both snapshots.
  void CheckChanges(const guards::Rivals& rivals) const;

  /// True if the writes are expected to be verified against rows of the source that it has not kept.
  bool LacksRowsToVerify() const;
  void KeepRowsToVerify();

  /// Builds a loaded table's indexes.
  void Complete() { load_->Complete(scan_.checksums.get()); }

  write::Target AsTarget() const;

  /// Stages what the store should keep. The arguments are about the run's commit, if it has made one.
  void Remember(const TransactionIds& ids, std::optional<bool> had_side_effects);

 private:
  void FindChanges(std::size_t threads);
  bool MayBeVerified() const;

  TableSides table_;
  Environment& environment_;
  guards::TableHistory history_;
  std::optional<capture::Cursor> cursor_;
  std::string why_no_index_ = "there is no store";
  std::unique_ptr<capture::BucketIndex> index_;
  std::optional<capture::BucketState> before_;
  capture::BucketIndex::Scan scan_;
  capture::TransferablePool transferables_;
  std::optional<FirstLoad> load_;
  Selection rows_;
  ChangeSet changes_;
  std::optional<Spool> source_rows_;
  std::optional<TablePlan> widened_;  ///< The plan for when the missing columns have been added.
};

}  // namespace dbsync::run
