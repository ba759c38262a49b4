#pragma once

#include "transfer/capture/checksum_recorder.h"
#include "transfer/capture/transferable_pool.h"
#include "transfer/write/load_plan.h"

namespace dbsync::write {

/// The filling of one new table under its work name.
struct Load {
  const TableSides& table;
  std::size_t threads = 1;
  std::optional<LoadPlan> resumed;  ///< If set, the work table is there, with the slices that are done.
  capture::ChecksumRecorder* checksums = nullptr;
  Notify notify;
  std::function<void(std::int64_t rows)> on_rows;  ///< Any thread may call it.
  /// If set, the load is made in rounds. It is called after each, when all rows so far are committed.
  std::function<void(Session& idle, const LoadPlan& plan)> on_round;
};

/// Has `pool` run one loader on each session that the destination can use.
void Fill(const Load& load, capture::TransferablePool& pool);

/// Builds what `unbuilt` has of the loaded table's definition. It does not use the source.
void BuildIndexes(const TableSides& table, const Table& unbuilt, Session& session, const Notify& notify);

}  // namespace dbsync::write
