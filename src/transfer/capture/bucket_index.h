#pragma once

#include "core/job.h"
#include "transfer/capture/checksum_recorder.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::capture {

/// The buckets of a table that have changed on either side since they were last equal.
struct ChangedBuckets {
  Selection rows;
  double share = 0;  ///< Of all buckets.
  Counts skipped;    ///< The rows in the others.
};

/// Lets a run skip the buckets of a table that have not changed.
class BucketIndex {
 public:
  /// Null, with a reason in `why_not`, if the table must always be read in full. `table` must outlive the index.
  static std::unique_ptr<BucketIndex> Open(const TableSides& table, std::string& why_not);

  BucketIndex(const TableSides& table, std::unique_ptr<ChangeDetector> source, std::unique_ptr<ChangeDetector> dest);

  /// Of its `BucketState` in the store.
  const std::string& key() const { return key_; }

  /// For people: what each side's detector looks at.
  std::string Method() const;

  /// How many seconds `FindChanged` should take; 0 if `before` is of no use.
  double ExpectedScan(const std::optional<BucketState>& before) const;

  struct Scan {
    std::optional<ChangedBuckets> changed;        ///< Nullopt if all rows must be read.
    std::unique_ptr<ChecksumRecorder> checksums;  ///< It has to see those that are. The index must outlive it.
  };

  /// Looks at the rows of `part`, which `before` was about too. If it has to scan them, `on_scan` first gets a guess
  /// at how many have changed.
  Scan FindChanged(std::optional<BucketState> before, const Selection& part,
                   const std::function<void(std::uint64_t rows)>& on_scan = {}) const;

 private:
  ChangedBuckets Select(const BucketSet& buckets, const Selection& part, const BucketState& rest) const;

  const TableSides& table_;
  std::unique_ptr<ChangeDetector> source_;
  std::unique_ptr<ChangeDetector> dest_;
  std::string key_;
};

}  // namespace dbsync::capture
