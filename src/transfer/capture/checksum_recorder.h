#pragma once

#include <atomic>

#include "transfer/capture/stored_state.h"
#include "transfer/ports/change_detector.h"

namespace dbsync::capture {

/// Keeps both sides' checksums up to date with the rows that a run reads and writes.
///
/// Checksums are only ever made here. The servers' are compared with them, so a row that dbsync predicts wrongly is
/// read again, and never skipped.
class ChecksumRecorder {
 public:
  /// `changed` are the buckets that will be read, which are empty in `state`; nullopt for all rows.
  ChecksumRecorder(const ChangeDetector& source, const ChangeDetector& dest, BucketState state,
                   std::optional<BucketSet> changed)
      : source_(source), dest_(dest), state_(std::move(state)), changed_(std::move(changed)) {}

  // Any thread may call these four.

  /// `slots` has each row's.
  void Saw(bool in_source, const RowBatch& rows, const std::vector<std::uint32_t>& slots);
  /// The destination will gain the row, or with a `count` of -1 lose it.
  void ApplyDelta(Row row, std::uint32_t slot, std::int64_t count);
  /// Gives up remembering this run.
  void Invalidate() { is_invalid_ = true; }
  /// The same, for when buckets do not mean the same on both sides. Throws if some have been skipped.
  void Abandon();

  /// The checksums account for all that these transactions wrote to the table.
  void RecordTransactions(const TransactionIds& ids) { own_.insert(own_.end(), ids.begin(), ids.end()); }

  /// For a new table: notes where its work table stands, with all rows committed that were seen.
  void MarkLoaded(Session& session, const TableName& work) { state_.dest.mark = dest_.Mark(session, work); }

  /// For a new table: starts with the rows that `other` has left in its work table.
  void TakeOver(ChecksumRecorder& other);

  /// The entry for the store, unless it is invalid: with a `position` a load's checkpoint, and without one the last.
  std::optional<std::string> Encode(std::vector<std::string> position = {});

 private:
  const ChangeDetector& source_;
  const ChangeDetector& dest_;
  BucketState state_;
  std::optional<BucketSet> changed_;
  TransactionIds own_;
  std::atomic<std::uint64_t> seen_rows_ = 0;
  std::atomic<std::uint64_t> seen_bytes_ = 0;
  std::atomic<bool> is_invalid_ = false;
};

}  // namespace dbsync::capture
