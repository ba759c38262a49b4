#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "transfer/capture/row_pipeline.h"
#include "transfer/capture/table_run.h"

namespace dbsync {

/// One query on the source, from which one or more loaders take turns to draw.
class SliceStream {
 public:
  SliceStream(const TableRun& table, std::string slice, bool shared)
      : table_(table), slice_(std::move(slice)), shared_(shared) {}

  /// Refills `rows`; false at the end.
  bool Draw(RowBatch& rows);

 private:
  const TableRun& table_;
  std::string slice_;
  bool shared_;
  std::mutex mutex_;  // Guards all below.
  SessionPool::Lease session_;
  std::unique_ptr<RowReader> reader_;
  RowBatch next_;
  bool ended_ = false;
};

/// What one loader writes: converted rows, booked as one Transferable after another.
class Feed final : public RowReader {
 public:
  Feed(TableRun& table, ProgressEstimator::Step& step) : table_(table), step_(step), pipeline_(table, true) {}

  /// The rows come from `stream` from now on.
  void Tap(SliceStream& stream) { stream_ = &stream; }
  bool Next(RowBatch& batch) override;
  /// Marks the open Transferable as done.
  void CloseChunk();

 private:
  void Book(const RowBatch& batch);

  TableRun& table_;
  ProgressEstimator::Step& step_;
  SliceStream* stream_ = nullptr;
  RowPipeline pipeline_;
  std::optional<RowCounters::Chunk> chunk_;
  std::int64_t in_chunk_ = 0;
  double reported_ = 0;
};

}  // namespace dbsync
