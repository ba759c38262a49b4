#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "core/job.h"
#include "transfer/capture/bucket_state.h"
#include "transfer/model/selection.h"
#include "transfer/model/table_plan.h"
#include "transfer/run/run_context.h"

namespace dbsync {

/// Lets a run skip the buckets of a table that have not changed on either side since they were last equal.
///
/// Checksums are only ever made here, from the rows that were read and written. The servers' are compared with
/// them, so a row that dbsync foresees wrongly is read again, and never skipped.
class BucketIndex {
 public:
  /// The arguments must outlive it. With `has_window`, the run reads only some rows, by a rule of its own.
  BucketIndex(const TablePlan& plan, const KeyHashing& hashing, const RunContext& context, bool has_window);

  /// False if the table is always read in full. No other method but `Method` may then be called.
  bool IsActive() const { return dest_tracker_ != nullptr; }
  std::string Method() const;
  /// How long `FindChanged` should take; zero if nothing is remembered.
  Seconds ExpectedScan() const;

  /// Notes where both sides stand, before any row is read. Returns a guess at the source's changed rows.
  std::uint64_t Mark();
  /// Comes next. Returns the buckets to read, or nullopt for all rows. `part` is what the entry is about.
  std::optional<BucketSet> FindChanged(const Selection& part);
  /// The conditions that read those buckets.
  Selection SelectChanged(const Selection& part) const;
  /// The rows in the buckets that are not read.
  Counts Skipped() const { return skipped_; }

  // Any thread may call these five. `slots` has each row's.
  void SawSource(const RowBatch& rows, const std::vector<std::uint32_t>& slots);
  void SawDest(const RowBatch& rows, const std::vector<std::uint32_t>& slots);
  /// The destination will gain the row, or with a `count` of -1 lose it.
  void ApplyDelta(Row row, std::uint32_t slot, std::int64_t count);
  /// Gives up remembering this run.
  void Invalidate() { spoiled_ = true; }
  /// The same, for when buckets do not mean the same on both sides. Throws if some have been skipped.
  void Abandon();

  /// For a new table: notes where its work table stands, with all rows committed that were seen.
  void MarkLoaded(Session& session, const TableName& work);
  /// The same, and has the entry stored as a checkpoint while the load goes on.
  void Checkpoint(Session& session, const TableName& work, std::vector<std::string> bookmark);
  /// What the store has for this table, be it a checkpoint.
  std::optional<BucketState> Stored() const;
  /// Remembers `entry`, whatever the store has. It comes before `Mark`.
  void Restore(BucketState entry);
  /// For a new table: starts with the rows that `other` has left in its work table.
  void TakeOver(BucketIndex& other);
  /// True if the source's checksums will serve for a new table, whose rows then need not be foreseen.
  bool MirrorsSource() const { return mirrors_source_; }

  /// Vouches for the destination's rows that were written under these ids.
  void RecordTransaction(const TransactionIds& ids) { stamps_.insert(stamps_.end(), ids.begin(), ids.end()); }
  /// The key and the value to store after the commit, unless there is nothing to store.
  std::optional<std::pair<std::string, std::string>> Close();

 private:
  void Saw(const RowBatch& rows, const std::vector<std::uint32_t>& slots, const ChangeDetector& detector,
           BucketChecksums& checksums);
  void StartAnew();
  std::size_t FittingBuckets() const;
  std::uint64_t RowBytes() const;
  std::string Encode();

  const TablePlan& plan_;
  const KeyHashing& hashing_;
  const RunContext& context_;
  std::string why_not_;
  std::unique_ptr<ChangeDetector> source_tracker_;
  std::unique_ptr<ChangeDetector> dest_tracker_;
  std::string key_;
  bool remembered_ = false;
  bool mirrors_source_ = false;
  BucketState entry_;
  std::string source_then_;  ///< The marks that the entry came with.
  std::string dest_then_;
  std::optional<BucketSet> changed_;
  Counts skipped_;
  TransactionIds stamps_;
  std::atomic<std::uint64_t> seen_rows_ = 0;
  std::atomic<std::uint64_t> seen_bytes_ = 0;
  std::atomic<bool> spoiled_ = false;
  std::jthread saver_;
};

}  // namespace dbsync
