#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "core/task_group.h"
#include "transfer/capture/row_pipeline.h"
#include "transfer/capture/transferable_pool.h"
#include "transfer/model/row.h"

namespace dbsync::write {

/// One query on the source, from which one or more loaders take turns to draw.
class SliceStream {
 public:
  SliceStream(const TableSides& table, std::string condition, bool shared)
      : table_(table), condition_(std::move(condition)), shared_(shared) {}

  /// Refills `rows`; false at the end.
  bool Draw(RowBatch& rows);

 private:
  const TableSides& table_;
  std::string condition_;
  bool shared_;
  std::mutex mutex_;  // Guards all below.
  SessionPool::Lease session_;
  std::unique_ptr<RowReader> reader_;
  RowBatch next_;
  bool ended_ = false;
};

/// What one loader writes: converted rows, as one Transferable of the contract's chunk size after another.
class Feed final : public RowReader {
 public:
  /// `on_rows` hears how many more there were.
  Feed(const TableSides& table, capture::ChecksumRecorder* checksums, capture::TransferablePool::Task& task,
       std::function<void(std::int64_t)> on_rows)
      : plan_(table.plan), pipeline_(table, checksums), task_(task), on_rows_(std::move(on_rows)) {}

  /// The rows come from `stream` from now on.
  void Tap(SliceStream& stream) { stream_ = &stream; }
  bool Next(RowBatch& batch) override;

 private:
  const TablePlan& plan_;
  capture::RowPipeline pipeline_;
  capture::TransferablePool::Task& task_;
  std::function<void(std::int64_t)> on_rows_;
  SliceStream* stream_ = nullptr;
  std::int64_t in_chunk_ = 0;
};

/// Reads `rows` on one thread, a few batches ahead of `consume` on another. `consume` must read to the end or throw.
void Pipe(TaskGroup& tasks, RowReader& rows, const std::function<void(RowReader&)>& consume);

}  // namespace dbsync::write
