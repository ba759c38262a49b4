#pragma once

#include "transfer/capture/bucket_index.h"
#include "transfer/capture/transferable_pool.h"
#include "transfer/run/environment.h"
#include "transfer/write/load_plan.h"

namespace dbsync::run {

/// Makes a missing table under its work name, or resumes a killed run's.
class FirstLoad {
 public:
  /// `index` is null if the table has none. The arguments must outlive it.
  FirstLoad(const TableSides& table, const capture::BucketIndex* index, capture::TransferablePool& transferables,
            Environment& environment);

  /// The sessions that it can use on each side.
  std::size_t Sessions() const;

  /// `checksums` are the index's, and see all rows.
  void CopyRows(capture::ChecksumRecorder* checksums, std::size_t threads);

  /// It does not use the source.
  void Complete(capture::ChecksumRecorder* checksums);

 private:
  /// Takes over the work table, if it fits the checkpoint. Needs the destination's pool to itself.
  std::optional<write::LoadPlan> Resume(capture::ChecksumRecorder& checksums, std::size_t threads);

  /// Syncs the work table with the slices that were done, as any table would be, so that nothing in it is taken on
  /// trust. Returns the number of its rows.
  std::int64_t Repair(const TablePlan& plan, capture::ChecksumRecorder& checksums, std::size_t threads);

  const TableSides& table_;
  const capture::BucketIndex* index_;  ///< Null also if the load leaves no checkpoints.
  capture::TransferablePool& transferables_;
  Environment& environment_;
  TableName work_;
  std::optional<capture::BucketState> checkpoint_;
  std::optional<Table> unbuilt_;  ///< The definition, less what a work table that was resumed has.
  Seconds loading_time_{};
};

}  // namespace dbsync::run
